/* Draws the map: its labels, its cells and the marks of the findings. */
/* global processes, beginsHost, nameOf, slowLinks, fitted, byId, element */
/* exported MAP_TOP, paintMap */

const MAP_TOP = 22, LABEL_ROOM = 15, ROOMY_CELL = 62;

/* A ratio below this is noise, and must not take the whole range of colours. */
const LEAST_RANGE = 16;

function mixer(least, most) {
  const [from, to] = [least, most].map((colour) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  const mix = (share) => `rgb(${from.map((part, at) => Math.round(part + (to[at] - part) * share))})`;
  const shades = Array.from({ length: 33 }, (_, step) => mix(step / 32));
  return (share) => shades[Math.round(share * 32)];
}

function rangeOf(cells, key) {
  let least = Infinity, most = 0;
  for (const cell of cells) if (cell[key]) [least, most] = [Math.min(least, cell[key]), Math.max(most, cell[key])];
  return most ? { least, most: Math.max(most, least * LEAST_RANGE) } : null;
}

/* Long names of hosts lose the start and the end that all share, since they differ in between. */
const shortHost = (() => {
  const hosts = [...new Set(processes.map(({ host }) => host))], first = hosts[0] || "";
  const shared = (has) => [...first].findIndex((_, at) => !hosts.every((host) => has(host, at + 1)));
  const head = first.slice(0, shared((host, length) => host.startsWith(first.slice(0, length)))).replace(/[a-z]*\d*$/i, "").length;
  const tail = first.slice(first.length - shared((host, length) => host.endsWith(first.slice(-length)))).replace(/^[a-z\d]*/i, "").length;
  return (host) => (host.length > 10 && hosts.length > 1 ? `${head ? "…" : ""}${host.slice(head, host.length - tail)}` : host);
})();

/* Hosts are named at the left and ranks at the top, as many as there is room for. */
function drawLabels(map, pen, colour) {
  const perRank = map.side / map.rows.length, label = (process) => String(process.rank === null ? process.pid : process.rank);
  const inView = (axis) => processes.slice(Math.floor(axis.from), Math.ceil(axis.to));
  const numberWidth = perRank >= LABEL_ROOM ? Math.max(...inView(map.rows).map((process) => pen.measureText(label(process)).width)) + 6 : 0;
  let free = 0;

  pen.fillStyle = colour("--quiet");
  for (const process of inView(map.columns).filter((each) => perRank >= 5 || !each.host || beginsHost(each))) {
    const width = pen.measureText(label(process)).width, x = map.x(process.place) + Math.max((perRank - width) / 2, 0);
    if (x < Math.max(free, map.left) || x + width > map.left + map.side) continue;
    pen.fillText(label(process), x, MAP_TOP - 7);
    free = x + width + (perRank >= width + 6 ? 0 : 20);
  }
  free = 0;
  inView(map.rows).forEach((process, at) => {
    const y = Math.max(map.y(process.place), MAP_TOP), middle = map.y(process.place + 0.5) + 4;
    if (numberWidth && middle > MAP_TOP + 4) pen.fillText(label(process), map.left - numberWidth, middle);
    if ((at && !beginsHost(process)) || y < free) return;
    const name = shortHost(process.host) || (numberWidth ? "" : label(process));
    pen.fillText(fitted(pen, name, map.left - numberWidth - 4), 0, numberWidth && at ? middle : y + 11);
    free = y + (perRank >= 2 ? LABEL_ROOM : 3 * LABEL_ROOM);
  });
}

function drawHostLines(map, pen, colour) {
  const starts = processes.slice(1).filter(beginsHost);

  if ((map.side / map.rows.length) * (processes.length / (starts.length + 1)) < 12) return;
  pen.fillStyle = colour("--line");
  for (const { place } of starts) {
    pen.fillRect(map.left, Math.round(map.y(place)), map.side, 1);
    pen.fillRect(Math.round(map.x(place)), MAP_TOP, 1, map.side);
  }
}

function drawCells(map, pen, colour) {
  const { key, format } = map.measure, starts = map.grid.starts, range = rangeOf(map.grid.cells, key);
  const shade = mixer(colour("--least"), colour("--most"));

  for (const cell of map.inView) {
    const x = map.x(starts[cell.to]), y = map.y(starts[cell.from]);
    const width = map.x(starts[cell.to + 1]) - x, height = map.y(starts[cell.from + 1]) - y, gap = Math.min(width, height) > 8 ? 1 : 0;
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
function drawCallout(map, pen, colour, level, text, x, y, isOnIt) {
  const width = pen.measureText(text).width + 10, hasRoom = x + width + 16 < map.left + map.side;
  const left = isOnIt ? x - width / 2 : hasRoom ? x + 14 : x - width - 14;

  if (x < map.left || x > map.left + map.side || y < MAP_TOP || y > MAP_TOP + map.side) return;
  y = isOnIt ? y - 9 : Math.max(y - 30, MAP_TOP + 2);
  pen.fillStyle = colour(`--${level}`);
  pen.fillRect(Math.max(left, map.left), y, width, 18);
  pen.fillStyle = colour("--card");
  pen.fillText(text, Math.max(left, map.left) + 5, y + 13);
}

/* Lines along each blamed process, and frames round the slow pairs. Neither changes a cell's colour. */
function drawBlame(map, pen, colour) {
  const size = map.side / map.rows.length;

  for (const { level, place } of map.marks) {
    Object.assign(pen, { strokeStyle: colour(`--${level}`), lineWidth: size > 4 ? 1.5 : 0.75 });
    pen.strokeRect(map.left, map.y(place.process), map.side, size);
    pen.strokeRect(map.x(place.process), MAP_TOP, size, map.side);
  }
  Object.assign(pen, { strokeStyle: colour("--warning"), lineWidth: 2.5 });
  for (const { from, to } of slowLinks) {
    const side = Math.max(size, 16);
    pen.strokeRect(map.x(to + 0.5) - side / 2, map.y(from + 0.5) - side / 2, side, side);
  }
  for (const { level, rule, place: { process } } of map.marks.slice(-3)) {
    const text = size < ROOMY_CELL ? `${nameOf(processes[process])}: ${rule}` : nameOf(processes[process]);
    drawCallout(map, pen, colour, level, text, map.x(process + 0.5), map.y(process + 0.5), size >= ROOMY_CELL);
  }
  for (const { from, to } of size < ROOMY_CELL ? slowLinks.slice(0, 1) : []) {
    drawCallout(map, pen, colour, "warning", `slow: ${nameOf(processes[from])} → ${nameOf(processes[to])}`, map.x(to + 1), map.y(from));
  }
}

function paintMap(map, pen, colour) {
  drawLabels(map, pen, colour);
  pen.strokeStyle = colour("--line");
  pen.strokeRect(map.left + 0.5, MAP_TOP + 0.5, map.side, map.side);
  pen.clip(new Path2D(`M${map.left} ${MAP_TOP}h${map.side}v${map.side}h-${map.side}z`));
  drawHostLines(map, pen, colour);
  drawCells(map, pen, colour);
  drawBlame(map, pen, colour);
}
