/* The map of who sent what to whom: a row for each sender, and a column for each receiver. */
/* global data, findings, isGrave, processes, memberWord, nameOf, blames, MEASURES, slowLinks, finestGrid, gridFor, describeGroup,
   Axis, pictures, outside, makeMovable, palette, penFor, paintMap, MAP_TOP, byId, element, button, reveal, panel,
   counted, bytes, duration */
/* exported showMap */

const LEAST_CELL = 6, MOST_CELL = 72, PAIRS_LISTED = 8, NEAR_RANKS = 24, MARKS = 12;

const joinsRanks = (grid) => grid.starts.length <= processes.length;
const hasEveryPair = !joinsRanks(finestGrid);
const unmapped = data.job.bytes - finestGrid.cells.reduce((sum, cell) => sum + cell.bytes, 0);
const findingsOnMap = findings.filter((finding) => isGrave(finding) && finding.place.process >= 0);

class TrafficMap {
  constructor(measures) {
    const axis = () => new Axis(processes.length, Math.min(processes.length, 4));
    /* One that blames most of the job, as a cycle does, has no culprit to mark. */
    const isOfFew = (finding) => processes.filter((process) => blames(finding, process)).length <= processes.length / 2;

    Object.assign(this, { canvas: byId("map-canvas"), columns: axis(), rows: axis(), measures, left: 0, side: 1 });
    this.marks = findingsOnMap.slice(0, MARKS).filter((finding) => isOfFew(finding) && !this.slowLinkOf(finding)).reverse();
    this.keys = { ArrowUp: () => this.pan(0, -this.side / 5), ArrowDown: () => this.pan(0, this.side / 5) };
    this.buttons = measures.map((measure) => button(measure.title, () => this.colourBy(measure)));
    byId("measures").append(...this.buttons);
    pictures.push(this);
  }

  get width() {
    return this.side;
  }

  slowLinkOf(finding) {
    const own = finding.rule === "slow-peer" ? finding.place.process : -1;
    return slowLinks.find(({ from, to }) => from === own || to === own);
  }

  x(place) {
    return this.left + this.columns.fractionOf(place) * this.side;
  }

  y(place) {
    return MAP_TOP + this.rows.fractionOf(place) * this.side;
  }

  pan(x, y) {
    this.columns.pan(x / this.side);
    this.rows.pan(y / this.side);
    this.draw();
  }

  zoom(factor, point) {
    this.columns.zoom(factor, point ? (point.x - this.left) / this.side : 0.5);
    this.rows.zoom(factor, point ? (point.y - MAP_TOP) / this.side : 0.5);
    this.draw();
  }

  centre(from, to, length) {
    this.rows.show(from - length / 2, from + length / 2);
    this.columns.show(to - length / 2, to + length / 2);
    this.draw();
  }

  showAll() {
    this.centre(0, 0, processes.length);
  }

  /* The nearest, since a cell may be smaller than a finger. */
  cellAt({ x, y }) {
    const starts = this.grid.starts;
    let best = null, least = 4;

    if (x < this.left || y < MAP_TOP) return null;
    for (const cell of this.inView) {
      const distance = outside(x, this.x(starts[cell.to]), this.x(starts[cell.to + 1])) +
        outside(y, this.y(starts[cell.from]), this.y(starts[cell.from + 1]));
      if (distance < least) [best, least] = [cell, distance];
    }
    return best;
  }

  describeAt(point) {
    const cell = this.cellAt(point);
    if (!cell) return "";

    const latency = cell.median ? `, median latency ${joinsRanks(this.grid) ? "up to " : ""}about ${duration(cell.median)}` : "";
    return `From ${describeGroup(this.grid, cell.from)}\nto ${describeGroup(this.grid, cell.to)}\n` +
      `${bytes(cell.bytes)} in ${counted(cell.requests, "request")}${latency}`;
  }

  clickAt(point, height) {
    const cell = this.cellAt(point), middle = (group) => (this.grid.starts[group] + this.grid.starts[group + 1]) / 2;

    if (!cell) panel.close();
    else if (this.rows.length > NEAR_RANKS) this.centre(middle(cell.from), middle(cell.to), Math.max(this.rows.length / 6, NEAR_RANKS));
    else panel.show(this.describeAt(point), height);
  }

  /* Slow pairs are known exactly, even where the cells join ranks. */
  listPairs() {
    const { key, format, pairs } = this.measure, isExact = key === "median" && slowLinks.length && !hasEveryPair;
    const grid = isExact ? { starts: [...processes.keys(), processes.length], cells: slowLinks } : finestGrid, starts = grid.starts;
    const short = (group) => (starts[group + 1] - starts[group] === 1 ? nameOf(processes[starts[group]]) : describeGroup(grid, group));
    const goNear = ({ from, to }) => this.centre(starts[from] + 0.5, starts[to] + 0.5, NEAR_RANKS);
    const leaders = grid.cells.filter((cell) => cell[key]).sort((a, b) => b[key] - a[key]).slice(0, PAIRS_LISTED);

    byId("pairs-title").textContent = pairs;
    byId("pairs").replaceChildren(...leaders.map((cell) => element("li", "",
      button(`${short(cell.from)} → ${short(cell.to)}`, () => goNear(cell), "link"), ` ${format(cell[key])}`)));
  }

  colourBy(measure) {
    this.measure = measure;
    this.buttons.forEach((made, at) => made.setAttribute("aria-pressed", this.measures[at] === measure));
    this.listPairs();
    this.draw();
  }

  goTo(finding) {
    const slow = this.slowLinkOf(finding), { from, to } = slow || { from: finding.place.process, to: finding.place.process };

    if (slow) this.colourBy(this.measures.find(({ key }) => key === "median"));
    this.centre(from + 0.5, to + 0.5, slow ? NEAR_RANKS : 4 * NEAR_RANKS);
    reveal(byId("map"), this.canvas);
  }

  sayGrain() {
    const starts = this.grid.starts, size = Math.round(processes.length / (starts.length - 1));
    const { key, title, joined } = this.measure;

    byId("map-grain").textContent = [
      joinsRanks(this.grid)
        ? `Each cell joins about ${counted(size, ...memberWord)} on each side, and shows ${joined} of their pairs.`
        : "",
      !hasEveryPair ? "The job has too many pairs for the page to hold each one." : "",
      this.inView.some((cell) => !cell[key]) ? `A grey dot is a connection with no ${title.toLowerCase()} on record.` : "",
      data.job.isEstimated ? "Some figures are estimates, from samples of the NIC's rings." : "",
      unmapped > 0 ? `Another ${bytes(unmapped)} went as datagrams, or to peers that are not in the recordings.` : "",
    ].join(" ").trim();
  }

  draw() {
    const colour = palette(), width = this.canvas.clientWidth;

    this.left = Math.min(112, Math.round(width * 0.26));
    this.side = Math.max(Math.min(width - this.left - 1, processes.length * MOST_CELL), 1);
    this.grid = gridFor(2 ** Math.max(Math.ceil(Math.log2((LEAST_CELL * this.rows.length) / this.side)), 0));
    this.canvas.style.height = `${MAP_TOP + this.side + 1}px`;

    const pen = penFor(this.canvas, width, MAP_TOP + this.side + 1), starts = this.grid.starts;
    const isIn = (axis, group) => starts[group + 1] > axis.from && starts[group] < axis.to;

    this.inView = this.grid.cells.filter((cell) => isIn(this.rows, cell.from) && isIn(this.columns, cell.to));
    paintMap(this, pen, colour);
    this.sayGrain();
  }
}

function showMap() {
  const measures = MEASURES.filter(({ key }, at) => !at || finestGrid.cells.some((cell) => cell[key]));

  if (!finestGrid.cells.length) return null;
  byId("map").hidden = false;

  const map = new TrafficMap(measures);
  makeMovable(map);
  map.colourBy(measures[slowLinks.length ? measures.length - 1 : 0]);
  for (const finding of findingsOnMap) {
    finding.ways.push({ label: "Map", kind: map.slowLinkOf(finding) ? "cause" : "map", go: () => map.goTo(finding) });
  }
  return map;
}
