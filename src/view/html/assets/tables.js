/* The tables of ranks, QPs and connections. */
/* global data, findings, isGrave, hasSeveralJobs, processes, hasRanks, describeProcess, blames, rangesOf, livesById, storyOf, leftOutStory,
   Table, FORMATS, byId, panel, count */
/* exported lifeTables, showTables */

const MISSING_RANKS_LISTED = 1000;

const lifeTables = [];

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
    const isPartial = description.name !== "ranks" && finding.place.lacksObjects;
    const caveat = isPartial ? `, which names only the first few of its ${count(finding.count)} occurrences` : "";
    const only = { test: (row) => row.findings.includes(finding), words: `for the finding ${finding.rule}${caveat}` };
    finding.ways.push({ label: table.title, kind: "table", go: () => table.goTo(only) });
  }
  return table;
}

function missingRanks() {
  const rows = [];

  for (const [team, ranks] of Object.entries(data.job.missing)) {
    const { job } = processes.find((process) => process.team === Number(team));
    for (const [first, last] of rangesOf(ranks)) {
      for (let rank = first; rank <= last && rows.length < MISSING_RANKS_LISTED; rank++) {
        rows.push({ rank, job, team: Number(team), ending: "no recording", isMissing: true });
      }
    }
  }
  return rows;
}

function addRankTable() {
  const column = (key, title, type, isCost = false) => ({ key, title, type, isCost });
  const columns = [
    column("rank", "Rank", "id"), ...(hasSeveralJobs ? [column("job", "Job", "text")] : []), column("host", "Host", "text"),
    column("ending", "End", "text"), column("end", "Ended or last seen at", "time"),
    column("lastWait", "Waiting then for", "duration", true), column("waited", "Earlier waits", "duration", true),
    column("sent", "Sent", "bytes", true), column("requests", "Requests", "number", true),
    column("median", "Median latency", "duration", true), column("qps", "QPs", "number", true), column("pid", "Process", "id"),
  ];
  const ofProcesses = findings.filter((finding) => finding.ranks || finding.place.process >= 0), missing = missingRanks();
  const rows = [...missing, ...[...processes].sort((a, b) => a.rank - b.rank)].map((process) => ({
    process,
    cells: columns.map(({ key }) => (process[key] === undefined || process[key] === "" ? null : process[key])),
    findings: ofProcesses.filter((finding) => blames(finding, process)),
  }));

  addTable({
    name: "ranks",
    title: hasRanks ? "Ranks" : "Processes",
    columns,
    rows,
    note: missing.length === MISSING_RANKS_LISTED && `Only the first ${count(MISSING_RANKS_LISTED)} ranks with no recording have a row.`,
    choose({ process }, height) {
      panel.show(process.isMissing ? `There is no recording of rank ${process.rank}.` : describeProcess(process), height);
    },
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
    findings: findings.filter((finding) => finding.place.life === id || touched.includes(finding.index)),
    leads: findings.some((finding) => finding.place.life === id && finding.level === "error"),
    command: data.names[head] + tail,
    qpn: cells[qpn] === null ? null : FORMATS.hex(cells[qpn]),
    cells: cells.map((cell, at) => (columns[at].type === "text" && cell !== null ? data.names[cell] : cell)),
  });

  lifeTables.push(addTable({
    name,
    title,
    columns: columns.map((column) => ({ ...column, type: typeOf(column) })),
    rows: rows.map(rowOf).sort((a, b) => b.leads - a.leads || rising("waited_us", b, a) || rising("bytes", b, a) || rising("start", a, b)),
    note: total > rows.length &&
      `Of ${count(total)}, the page keeps those of the findings and the highest of each cost; 'rdmatrace list ${name}' has them all.`,
    choose(row, height) {
      panel.show(row.life ? storyOf(row.life) : leftOutStory(row.qpn ? `QP ${row.qpn}` : title, row.command), height);
    },
  }));
}

function showTables() {
  if (processes.length > 1 || Object.keys(data.job.missing).length) addRankTable();
  [...data.tables].reverse().forEach(addLifeTable);
}
