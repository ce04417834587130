/* The page's data, and what every part uses. Text from the trace only ever becomes a text node. */
/* exported data, lives, view, ROLES, PHASES, byId, element, count, bytes, duration, timestamp, describe,
   showTip */

const byId = (id) => document.getElementById(id);

/* Marks of direction and line separators are shown by their codes, and so cannot reorder a line. */
const UNSEEN = /^\\u(061c|200[ef]|202[89a-e]|206[6-9])$/;
const data = JSON.parse(byId("data").textContent.replace(
  /\\(u....|.)/g, (escape) => (UNSEEN.test(escape) ? `\\${escape}` : escape)));

/* In the order of enum role. Each has a shape of its own, besides its colour. */
const ROLES = [
  { colour: "--preparing", height: 0.35 },
  { colour: "--active", height: 1 },
  { colour: "--ending", height: 1, striped: true },
  { colour: "--held", height: 0.7 },
  { colour: "--waiting", height: 1, hollow: true },
];
const PHASES = data.phases.map(({ name, role }) => ({ name, ...ROLES[role] }));

/* Times are microseconds from the start. `phases` alternates a start and a kind. */
const lives = data.lives
  .map(([track, phases, end, key, lkey, addr, userAddr, len, qpn, outcome, findings, story]) => (
    { track, phases, start: phases[0], end, key, lkey, addr, userAddr, len, qpn, outcome, findings, story }))
  .sort((a, b) => a.start - b.start);

/* The stretch of time that the charts and the timeline show. */
const view = {
  whole: Math.max(data.length, 1),
  from: 0,
  to: Math.max(data.length, 1),
  listeners: [],
  show(from, to) {
    const length = Math.min(Math.max(to - from, 1), this.whole);
    this.from = Math.min(Math.max(from, 0), this.whole - length);
    this.to = this.from + length;
    this.listeners.forEach((listener) => listener());
  },
  timeAt(fraction) {
    return this.from + (this.to - this.from) * fraction;
  },
  zoom(factor, around = 0.5) {
    const pivot = this.timeAt(around), length = Math.max((this.to - this.from) / factor, 1);
    this.show(pivot - length * around, pivot + length * (1 - around));
  },
  pan(fraction) {
    this.show(this.timeAt(fraction), this.timeAt(1 + fraction));
  },
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const count = (value) => Math.round(value).toLocaleString("en-US");

function bytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; value >= 1024; unit++) value /= 1024;
  return `${value.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

function duration(us) {
  const [scale, unit] = us >= 999500 ? [1e6, "s"] : us >= 999.5 ? [1e3, "ms"] : [1, "µs"];
  return `${Number((us / scale).toPrecision(3))}\u00a0${unit}`;
}

const timestamp = (us, digits = 6) => (data.start + us / 1e6).toFixed(digits);

function describe(life) {
  const name = life.key ? `Key ${life.key}` : life.qpn ? `QP ${life.qpn}` : life.addr ? `Address ${life.addr}` : "An object";
  return `${name}${life.len ? `, ${bytes(life.len)}` : ""}\n` +
    `${duration(life.end - life.start)} from ${timestamp(life.start)} (${life.outcome})`;
}

function showTip(pointer, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = `${Math.max(0, Math.min(pointer.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, pointer.clientY - tip.offsetHeight - 10)}px`;
}
