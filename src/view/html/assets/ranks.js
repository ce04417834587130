/* The job's processes, in the order of their hosts. */
/* global data, findings, isGrave, counted, bytes, duration, timestamp */
/* exported processes, hasRanks, hasSeveralJobs, memberWord, beginsHost, nameOf, titleOf, describeProcess, blames, rangesOf */

/* In the order of enum outcome. */
const OUTCOMES = ["running", "cut", "well", "stopped", "failed"];

const processes = data.job.processes.map((members, place) => {
  const [rank, pid, host, job, team, outcome, ending, end, lastWait, waited, qps, requests, sent, median] = members;
  return {
    place, rank, pid, host: data.names[host], job: data.names[job], team, outcome: OUTCOMES[outcome], ending: data.names[ending],
    end, lastWait, waited, qps, requests, sent, median,
  };
});
const hasRanks = processes.some((process) => process.rank !== null);
const hasSeveralJobs = processes.some((process) => process.job !== processes[0].job);
const memberWord = hasRanks ? ["rank", "ranks"] : ["process", "processes"];

const beginsHost = ({ place, host }) => !place || processes[place - 1].host !== host;

const nameOf = (process) => (process.rank === null ? `process ${process.pid}` : `rank ${process.rank}`);
const jobOf = (process) => (hasSeveralJobs && process.job ? ` of job ${process.job}` : "");
const titleOf = (process) => `${nameOf(process)}${jobOf(process)}${process.host && ` on ${process.host}`}`;

/* Of a text such as "0-3,7". */
function rangesOf(text) {
  return text ? text.split(",").map((range) => range.split("-").map(Number)).map(([first, last = first]) => [first, last]) : [];
}

const blamed = findings.map((finding) => ({ ranks: rangesOf(finding.ranks), teams: rangesOf(finding.place.teams) }));
const isAmong = (ranges, number) => ranges.some(([first, last]) => first <= number && number <= last);

function blames(finding, process) {
  const { ranks, teams } = blamed[finding.index];
  return finding.place.process === process.place || (process.rank !== null && isAmong(teams, process.team) && isAmong(ranks, process.rank));
}

function describeProcess(process) {
  const title = titleOf(process), own = findings.filter((finding) => isGrave(finding) && blames(finding, process));
  return [
    `${title[0].toUpperCase()}${title.slice(1)}${process.rank === null ? "" : `, process ${process.pid}`}`,
    `  ${["running", "cut"].includes(process.outcome) ? "Last seen" : "Ended"} at ${timestamp(process.end)}: ${process.ending}.`,
    ...(process.lastWait ? [`  It had then had no completion for ${duration(process.lastWait)}.`] : []),
    `  It sent ${bytes(process.sent)} in ${counted(process.requests, "request")}, on ${counted(process.qps, "QP")}` +
    `${process.median ? `, with a median latency of about ${duration(process.median)}` : ""}.`,
    ...own.map((finding) => `  ${finding.level}: ${finding.rule}`),
  ].join("\n");
}
