/* The tables of ranks, QPs and connections. */
/* global data, findings, processes, hasRanks, describeProcess, blames, rangesOf, livesById, storyOf, leftOutStory,
   Table, FORMATS, byId, panel, count */
/* exported lifeTables, showTables */

const MISSING_RANKS_LISTED = 1000;

const lifeTables = [];

const isGrave = (finding) => finding.level !== "note";

/* Rows that the first findings blame come first. */
function inOrderOfBlame(rows) {
  const firstFinding = (row) => Math.min(...row.findings.filter(isGrave).map((finding) => finding.index), findings.length);

  rows.forEach((row) => Object.assign(row, { blame: firstFinding(row), isBlamed: row.findings.some(isGrave) }));
  return rows.sort((a, b) => a.blame - b.blame);
}

function addTable(description) {
  const table = new Table({ ...description, rows: inOrderOfBlame(description.rows) });

  table.card.id = `table-${description.name}`;
  byId("tables").append(table.card);
  for (const finding of new Set(table.rows.flatMap((row) => row.findings))) {
    const only = { test: (row) => row.findings.includes(finding), words: `for the finding ${finding.rule}` };
    finding.ways.push({ label: table.title, weight: 1, go: () => table.goTo(only) });
  }
  return table;
}

function missingRows() {
  const rows = [];

  for (const [first, last] of rangesOf(data.job.missing)) {
    for (let rank = first; rank <= last && rows.length < MISSING_RANKS_LISTED; rank++) {
      rows.push({ cells: [rank, null, "no recording", ...Array(8).fill(null)], findings: findings.filter((finding) => blames(finding, { rank })) });
    }
  }
  return rows;
}

function addRankTable() {
  const column = (title, type, isCost = false) => ({ title, type, isCost });
  const ofProcesses = findings.filter((finding) => finding.ranks || finding.place.process >= 0);
  const rows = processes.map((process) => ({
    process,
    cells: [process.rank, process.host || null, process.ending, process.end, process.lastWait, process.waited, process.sent,
      process.requests, process.median, process.qps, process.pid],
    findings: ofProcesses.filter((finding) => blames(finding, process)),
  }));

  addTable({
    name: "ranks",
    title: hasRanks ? "Ranks" : "Processes",
    columns: [column("Rank", "id"), column("Host", "text"), column("End", "text"), column("Down or last seen at", "time"),
      column("Waiting then for", "duration", true), column("Earlier waits", "duration", true), column("Sent", "bytes", true),
      column("Requests", "number", true), column("Median latency", "duration", true), column("QPs", "number", true), column("Process", "id")],
    rows: [...rows.sort((a, b) => a.process.rank - b.process.rank), ...missingRows()],
    choose: (row, height) => panel.show(row.process ? describeProcess(row.process) : `There is no recording of rank ${row.cells[0]}.`, height),
  });
}

function addLifeTable({ name, title, count: total, columns, rows }) {
  const typeOf = (column) => (column.name === "bytes" ? "bytes" : column.type === "number" && !column.isCost ? "id" : column.type);
  const qpn = columns.findIndex((column) => column.name === "qpn");
  const rising = (name, a, b) => {
    const at = columns.findIndex((column) => column.name === name);
    return (a.cells[at] || 0) - (b.cells[at] || 0);
  };
  const rowOf = ([id, touched, head, tail, ...cells]) => ({
    life: livesById.get(id),
    findings: touched.map((index) => findings[index]),
    command: data.names[head] + tail,
    qpn: cells[qpn] === null ? null : FORMATS.hex(cells[qpn]),
    cells: cells.map((cell, at) => (columns[at].type === "text" && cell !== null ? data.names[cell] : cell)),
  });

  lifeTables.push(addTable({
    name,
    title,
    columns: columns.map((column) => ({ ...column, type: typeOf(column) })),
    rows: rows.map(rowOf).sort((a, b) => rising("waited_us", b, a) || rising("bytes", b, a) || rising("start", a, b)),
    note: total > rows.length && `Of ${count(total)}, the page keeps those of the findings and the highest in each column of costs; 'rdmatrace list ${name}' has them all.`,
    choose: (row, height) => panel.show(row.life ? storyOf(row.life) : leftOutStory(row.qpn ? `QP ${row.qpn}` : title, row.command), height),
  }));
}

function showTables() {
  if (processes.length > 1 || data.job.missing) addRankTable();
  [...data.tables].reverse().forEach(addLifeTable);
}
