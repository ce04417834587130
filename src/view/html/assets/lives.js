/* The lives that the page has, and the window of time in which they are shown. */
/* global data, Axis, bytes, duration, timestamp */
/* exported ROLES, PHASES, lives, livesById, view, describe, storyOf, leftOutStory */

/* In the order of enum role. Each has a shape of its own, besides its colour. */
const ROLES = [
  { colour: "--preparing", height: 0.35 },
  { colour: "--active", height: 1 },
  { colour: "--ending", height: 1, striped: true },
  { colour: "--held", height: 0.7 },
  { colour: "--waiting", height: 1, hollow: true },
];
const PHASES = data.phases.map(({ name, role }) => ({ name, ...ROLES[role] }));

/* In the order of enum life_end. */
const OPEN_ENDS = ["it is still live at the end", "", "its end is missing from the trace", "no event marks its end"];

/* `phases` alternates a start and a kind. One that tells of a finding may come twice. */
const livesById = new Map();
for (const [id, track, isAccused, charts, members] of data.lives) {
  const [title, phases, end, ending, outcome, key, lkey, addr, userAddr, len, qpn, xid, told] = members;
  const before = livesById.get(id);
  livesById.set(id, {
    track, isAccused, charts: before ? before.charts : charts, title: data.names[title], phases, start: phases[0], end,
    openEnd: OPEN_ENDS[ending], outcome: data.names[outcome], key, lkey, addr, userAddr, len, qpn, xid,
    ...(Array.isArray(told) ? { command: data.names[told[0]] + told[1] } : { story: told }),
  });
}
const lives = [...livesById.values()].sort((a, b) => a.start - b.start);

const view = new Axis(data.length, 1);

function describe(life) {
  const name = life.key ? ` with key ${life.key}` : life.qpn ? ` (QP ${life.qpn})` : life.addr ? ` at ${life.addr}` : "";
  return `${life.title}${name}${life.len ? `, ${bytes(life.len)}` : ""}\n` +
    `${life.openEnd ? "At least " : ""}${duration(life.end - life.start)} from ${timestamp(life.start)} ` +
    `(${life.outcome}${life.openEnd && `; ${life.openEnd}`})`;
}

const leftOutStory = (heading, command) => `${heading}\nIts story is not on this page. This command tells more:\n${command}`;
const storyOf = (life) => life.story || leftOutStory(describe(life), life.command);
