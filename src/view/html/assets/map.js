/* The map of who sent what to whom: a row for each sender, and a column for each receiver. */
/* global data, findings, processes, memberWord, nameOf, blames, MEASURES, slowLinks, finestGrid, gridFor, describeGroup, Axis, pictures,
   makeMovable, palette, penFor, fitted, byId, element, button, reveal, panel, counted, bytes, duration */
/* exported showMap */

const LEAST_CELL = 6, ROOMY_CELL = 62, MOST_CELL = 72, LABEL_ROOM = 15, MAP_TOP = 22, PAIRS_LISTED = 8, NEAR_RANKS = 24, MARKS = 12;

/* A ratio below this is noise, and must not take the whole range of colours. */
const LEAST_RANGE = 16;

function mixer(least, most) {
  const [from, to] = [least, most].map((colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  const shades = Array.from({ length: 33 }, (_, step) => `rgb(${from.map((part, at) => Math.round(part + ((to[at] - part) * step) / 32))})`);
  return (share) => shades[Math.round(share * 32)];
}

function rangeOf(cells, key) {
  let least = Infinity, most = 0;
  for (const cell of cells) if (cell[key]) [least, most] = [Math.min(least, cell[key]), Math.max(most, cell[key])];
  return most ? { least, most: Math.max(most, least * LEAST_RANGE) } : null;
}

class TrafficMap {
  constructor(measures) {
    const axis = () => new Axis(processes.length, Math.min(processes.length, 4));
    /* One that blames most of the job, as a cycle does, has no culprit to mark. */
    const isOfFew = (finding) => processes.filter((process) => blames(finding, process)).length <= processes.length / 2;
    const grave = findings.filter((finding) => finding.level !== "note" && finding.place.process >= 0);

    Object.assign(this, { canvas: byId("map-canvas"), columns: axis(), rows: axis(), measures, left: 0, side: 1 });
    this.marks = grave.slice(0, MARKS).filter((finding) => isOfFew(finding) && !this.slowLinkOf(finding)).reverse();
    this.keys = { ArrowUp: () => this.pan(0, -this.side / 5), ArrowDown: () => this.pan(0, this.side / 5) };
    this.buttons = measures.map((measure) => button(measure.title, () => this.colourBy(measure)));
    byId("measures").append(...this.buttons);
    pictures.push(this);
  }

  get width() {
    return this.side;
  }

  slowLinkOf(finding) {
    return finding.rule === "slow-peer" && slowLinks.find(({ from, to }) => blames(finding, processes[from]) || blames(finding, processes[to]));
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
    const starts = this.grid.starts, outside = (at, from, to) => Math.max(from - at, at - to, 0);
    let best = null, least = 4;

    if (x < this.left || y < MAP_TOP) return null;
    for (const cell of this.inView) {
      const distance = outside(x, this.x(starts[cell.to]), this.x(starts[cell.to + 1])) + outside(y, this.y(starts[cell.from]), this.y(starts[cell.from + 1]));
      if (distance < least) [best, least] = [cell, distance];
    }
    return best;
  }

  describeAt(point) {
    const cell = this.cellAt(point);
    return cell && `From ${describeGroup(this.grid, cell.from)}\nto ${describeGroup(this.grid, cell.to)}\n` +
      `${bytes(cell.bytes)} in ${counted(cell.requests, "request")}${cell.median ? `, median latency ${this.isJoined ? "up to " : ""}about ${duration(cell.median)}` : ""}`;
  }

  clickAt(point, height) {
    const cell = this.cellAt(point), middle = (group) => (this.grid.starts[group] + this.grid.starts[group + 1]) / 2;

    if (!cell) panel.close();
    else if (this.rows.length > NEAR_RANKS) this.centre(middle(cell.from), middle(cell.to), Math.max(this.rows.length / 6, NEAR_RANKS));
    else panel.show(this.describeAt(point), height);
  }

  listPairs() {
    const { key, format, pairs } = this.measure, starts = finestGrid.starts;
    const short = (group) => (starts[group + 1] - starts[group] === 1 ? nameOf(processes[starts[group]]) : describeGroup(finestGrid, group));
    const leaders = finestGrid.cells.filter((cell) => cell[key]).sort((a, b) => b[key] - a[key]).slice(0, PAIRS_LISTED);

    byId("pairs-title").textContent = pairs;
    byId("pairs").replaceChildren(...leaders.map((cell) => element("li", "",
      button(`${short(cell.from)} → ${short(cell.to)}`, () => this.centre(starts[cell.from] + 0.5, starts[cell.to] + 0.5, NEAR_RANKS), "link"),
      ` ${format(cell[key])}`)));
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

  /* Hosts are named at the left and ranks at the top, as many as there is room for. */
  drawLabels(pen, colour) {
    const perRank = this.side / this.rows.length, label = (process) => String(process.rank === null ? process.pid : process.rank);
    const inView = (axis) => processes.slice(Math.floor(axis.from), Math.ceil(axis.to));
    const beginsHost = ({ place, host }) => !place || processes[place - 1].host !== host;
    const numberWidth = perRank >= LABEL_ROOM ? Math.max(...inView(this.rows).map((process) => pen.measureText(label(process)).width)) + 6 : 0;
    let free = 0;

    pen.fillStyle = colour("--quiet");
    for (const process of inView(this.columns).filter((each) => perRank >= 5 || !each.host || beginsHost(each))) {
      const width = pen.measureText(label(process)).width, x = this.x(process.place) + Math.max((perRank - width) / 2, 0);
      if (x < Math.max(free, this.left) || x + width > this.left + this.side) continue;
      pen.fillText(label(process), x, MAP_TOP - 7);
      free = x + width + (perRank >= width + 6 ? 0 : 20);
    }
    free = 0;
    inView(this.rows).forEach((process, at) => {
      const y = Math.max(this.y(process.place), MAP_TOP), middle = this.y(process.place + 0.5) + 4;
      if (numberWidth && middle > MAP_TOP + 4) pen.fillText(label(process), this.left - numberWidth, middle);
      if ((at && !beginsHost(process)) || y < free) return;
      pen.fillText(fitted(pen, process.host || (numberWidth ? "" : label(process)), this.left - numberWidth - 4), 0, numberWidth && at ? middle : y + 11);
      free = y + (perRank >= 2 ? LABEL_ROOM : 3 * LABEL_ROOM);
    });
  }

  drawHostLines(pen, colour) {
    const starts = processes.filter(({ place, host }) => place && processes[place - 1].host !== host);

    if ((this.side / this.rows.length) * (processes.length / (starts.length + 1)) < 12) return;
    pen.fillStyle = colour("--line");
    for (const { place } of starts) {
      pen.fillRect(this.left, Math.round(this.y(place)), this.side, 1);
      pen.fillRect(Math.round(this.x(place)), MAP_TOP, 1, this.side);
    }
  }

  drawCells(pen, colour) {
    const { key, format } = this.measure, starts = this.grid.starts, range = rangeOf(this.grid.cells, key);
    const shade = mixer(colour("--least"), colour("--most"));

    for (const cell of this.inView) {
      const x = this.x(starts[cell.to]), y = this.y(starts[cell.from]);
      const width = this.x(starts[cell.to + 1]) - x, height = this.y(starts[cell.from + 1]) - y, gap = Math.min(width, height) > 8 ? 1 : 0;
      const share = cell[key] ? Math.log(cell[key] / range.least) / Math.log(range.most / range.least) : 0;

      pen.fillStyle = cell[key] ? shade(share) : colour("--preparing");
      if (cell[key]) pen.fillRect(x + gap, y + gap, Math.max(width - gap, 2), Math.max(height - gap, 2));
      else pen.fillRect(x + width / 2 - 2, y + height / 2 - 2, 4, 4);
      if (!cell[key] || Math.min(width, height) < ROOMY_CELL - 1) continue;
      pen.fillStyle = colour(share > 0.45 ? "--card" : "--ink");
      pen.fillText(format(cell[key]), x + (width - pen.measureText(format(cell[key])).width) / 2, y + height / 2 + 4);
    }
    byId("map-scale").replaceChildren(...(range ? [format(range.least), element("span", "ramp"), format(range.most)] : []));
  }

  /* On the point, or beside it on whichever side has the room. */
  drawCallout(pen, colour, level, text, x, y, isOnIt) {
    const width = pen.measureText(text).width + 10, hasRoom = x + width + 16 < this.left + this.side;
    const left = isOnIt ? x - width / 2 : hasRoom ? x + 14 : x - width - 14;

    if (x < this.left || x > this.left + this.side || y < MAP_TOP || y > MAP_TOP + this.side) return;
    y = isOnIt ? y - 9 : Math.max(y - 30, MAP_TOP + 2);
    pen.fillStyle = colour(`--${level}`);
    pen.fillRect(Math.max(left, this.left), y, width, 18);
    pen.fillStyle = colour("--card");
    pen.fillText(text, Math.max(left, this.left) + 5, y + 13);
  }

  /* Lines along each blamed process, and frames round the slow pairs. Neither changes a cell's colour. */
  drawBlame(pen, colour) {
    const size = this.side / this.rows.length;

    for (const { level, place } of this.marks) {
      Object.assign(pen, { strokeStyle: colour(`--${level}`), lineWidth: size > 4 ? 1.5 : 0.75 });
      pen.strokeRect(this.left, this.y(place.process), this.side, size);
      pen.strokeRect(this.x(place.process), MAP_TOP, size, this.side);
    }
    Object.assign(pen, { strokeStyle: colour("--warning"), lineWidth: 2.5 });
    for (const { from, to } of slowLinks) {
      const side = Math.max(size, 16);
      pen.strokeRect(this.x(to + 0.5) - side / 2, this.y(from + 0.5) - side / 2, side, side);
    }
    for (const { level, rule, place: { process } } of this.marks.slice(-3)) {
      const text = size < ROOMY_CELL ? `${nameOf(processes[process])}: ${rule}` : nameOf(processes[process]);
      this.drawCallout(pen, colour, level, text, this.x(process + 0.5), this.y(process + 0.5), size >= ROOMY_CELL);
    }
    for (const { from, to } of size < ROOMY_CELL ? slowLinks.slice(0, 1) : []) {
      this.drawCallout(pen, colour, "warning", `slow: ${nameOf(processes[from])} → ${nameOf(processes[to])}`, this.x(to + 1), this.y(from));
    }
  }

  sayGrain() {
    const starts = this.grid.starts, size = Math.round(processes.length / (starts.length - 1));
    const unmapped = data.job.bytes - finestGrid.cells.reduce((sum, cell) => sum + cell.bytes, 0);

    this.isJoined = starts.length <= processes.length;
    byId("map-grain").textContent = [
      this.isJoined ? `Each cell joins about ${counted(size, ...memberWord)} on each side, and shows ${this.measure.joined} of their pairs.` : "",
      finestGrid.starts.length <= processes.length ? "The job has too many pairs for the page to hold each one." : "",
      this.inView.some((cell) => !cell[this.measure.key]) ? `A grey dot is a connection with no ${this.measure.title.toLowerCase()} on record.` : "",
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
    this.drawLabels(pen, colour);
    pen.strokeStyle = colour("--line");
    pen.strokeRect(this.left + 0.5, MAP_TOP + 0.5, this.side, this.side);
    pen.clip(new Path2D(`M${this.left} ${MAP_TOP}h${this.side}v${this.side}h-${this.side}z`));
    this.drawHostLines(pen, colour);
    this.drawCells(pen, colour);
    this.drawBlame(pen, colour);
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
  for (const finding of findings.filter(({ place, level }) => place.process >= 0 && level !== "note")) {
    finding.ways.push({ label: "Map", weight: map.slowLinkOf(finding) ? 5 : 1.5, go: () => map.goTo(finding) });
  }
  return map;
}
