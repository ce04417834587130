/* The cells of the map at any zoom. Ranks are joined into groups, which keep to their hosts. */
/* global data, processes, beginsHost, nameOf, titleOf, count, bytes, duration */
/* exported MEASURES, slowLinks, finestGrid, gridFor, describeGroup */

function readCells(numbers) {
  const cells = [];
  for (let at = 0; at < numbers.length; at += 5) {
    const [from, to, requests, sent, nanoseconds] = numbers.slice(at, at + 5);
    cells.push({ from, to, requests, bytes: sent, median: nanoseconds / 1000 });
  }
  return cells;
}

/* A group takes the highest latency of its pairs, so that no zoom hides a slow one. */
const MEASURES = [
  { key: "bytes", title: "Bytes", format: bytes, pairs: "Busiest pairs", joined: "the sum" },
  { key: "requests", title: "Requests", format: count, pairs: "Busiest pairs", joined: "the sum" },
  { key: "median", title: "Latency", format: duration, pairs: "Slowest pairs", joined: "the highest median" },
];

/* Between processes, however coarse the cells are. */
const slowLinks = readCells(data.job.map.slow);

/* `starts` has the first process of each group, and then the number of them all. */
const finestGrid = { starts: [...data.job.map.blocks, processes.length], cells: readCells(data.job.map.cells) };

/* A group is whole hosts, or a part of one, as the blocks of view/html/traffic_map.c are. */
function formGroups(span) {
  const starts = [0], groupOf = [];
  let beganHost = true;

  for (const start of finestGrid.starts.slice(0, -1)) {
    const first = starts[starts.length - 1], host = processes[start].host;
    const isNewHost = start > 0 && beginsHost(processes[start]), isFull = start - first >= span;

    if (isNewHost ? isFull || !beganHost : isFull && processes[first].host === host) {
      starts.push(start);
      beganHost = isNewHost;
    }
    groupOf.push(starts.length - 1);
  }
  return { starts: [...starts, processes.length], groupOf };
}

const gridsBySpan = new Map([[1, finestGrid]]);

/* With groups of about `span` ranks, which is a power of two. */
function gridFor(span) {
  if (gridsBySpan.has(span)) return gridsBySpan.get(span);

  const { starts, groupOf } = formGroups(span), joined = new Map();
  for (const cell of finestGrid.cells) {
    const from = groupOf[cell.from], to = groupOf[cell.to], key = from * starts.length + to;
    const sum = joined.get(key) || { from, to, requests: 0, bytes: 0, median: 0 };

    sum.requests += cell.requests;
    sum.bytes += cell.bytes;
    sum.median = Math.max(sum.median, cell.median);
    joined.set(key, sum);
  }
  gridsBySpan.set(span, { starts, cells: [...joined.values()] });
  return gridsBySpan.get(span);
}

function describeGroup(grid, group) {
  const first = processes[grid.starts[group]], last = processes[grid.starts[group + 1] - 1], size = last.place - first.place + 1;
  const isRange = first.rank !== null && last.rank - first.rank + 1 === size;
  const hosts = first.host && (first.host === last.host ? ` on ${first.host}` : ` on ${first.host} to ${last.host}`);

  if (size === 1) return titleOf(first);
  return `${isRange ? `ranks ${first.rank}-${last.rank}` : `${nameOf(first)} and ${count(size - 1)} more`}${hosts}`;
}
