/* The job's processes, in the order of their hosts. */
/* global data, findings, counted, bytes, duration, timestamp */
/* exported processes, hasRanks, memberWord, nameOf, titleOf, describeProcess, blames, rangesOf */

/* In the order of enum outcome. */
const OUTCOMES = ["running", "cut", "well", "stopped", "failed"];

const processes = data.job.processes.map(([rank, pid, host, outcome, ending, end, lastWait, waited, qps, requests, sent, median], place) => ({
  place, rank, pid, host: data.names[host], outcome: OUTCOMES[outcome], ending: data.names[ending], end, lastWait, waited, qps, requests, sent, median,
}));
const hasRanks = processes.some((process) => process.rank !== null);
const memberWord = hasRanks ? ["rank", "ranks"] : ["process", "processes"];

const nameOf = (process) => (process.rank === null ? `process ${process.pid}` : `rank ${process.rank}`);
const titleOf = (process) => `${nameOf(process)}${process.host && ` on ${process.host}`}`;

/* Of a text such as "0-3,7". */
const rangesOf = (text) => (text ? text.split(",").map((range) => range.split("-").map(Number)).map(([first, last = first]) => [first, last]) : []);

const blamedRanks = findings.map((finding) => rangesOf(finding.ranks));

function blames(finding, process) {
  return finding.place.process === process.place ||
    (process.rank !== null && blamedRanks[finding.index].some(([first, last]) => first <= process.rank && process.rank <= last));
}

function describeProcess(process) {
  const title = titleOf(process), own = findings.filter((finding) => finding.level !== "note" && blames(finding, process));
  return [
    `${title[0].toUpperCase()}${title.slice(1)}${process.rank === null ? "" : `, process ${process.pid}`}`,
    `  ${process.outcome === "running" || process.outcome === "cut" ? "Last seen" : "Went down"} at ${timestamp(process.end)}: ${process.ending}.`,
    ...(process.lastWait ? [`  It had then had no completion for ${duration(process.lastWait)}.`] : []),
    `  It sent ${bytes(process.sent)} in ${counted(process.requests, "request")}, on ${counted(process.qps, "QP")}` +
    `${process.median ? `, with a median latency of about ${duration(process.median)}` : ""}.`,
    ...own.map((finding) => `  ${finding.level}: ${finding.rule}`),
  ].join("\n");
}
