/* The page's data, and how its numbers are worded. Times are microseconds from the start. */
/* exported data, findings, isGrave, count, counted, bytes, duration, timestamp, FORMATS */

/* Marks of direction and line separators are shown by their codes, and so cannot reorder a line. */
const UNSEEN = /^\\u(061c|200[ef]|202[89a-e]|206[6-9])$/;
const data = JSON.parse(document.getElementById("data").textContent.replace(
  /\\(u....|.)/g, (escape) => (UNSEEN.test(escape) ? `\\${escape}` : escape)));

/* `ways` gathers the places on the page that each leads to: a kind of WAY_ORDER, a label and go(). */
const findings = data.report.findings.map((finding, index) => ({ ...finding, index, place: data.places[index], ways: [] }));

const isGrave = (finding) => finding.level !== "note";

const WHOLE_NUMBERS = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const count = (value) => WHOLE_NUMBERS.format(value);
const counted = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;

function bytes(value) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; value >= 1024 && unit < units.length - 1; unit++) value /= 1024;
  return `${value.toFixed(unit ? 1 : 0)}\u00a0${units[unit]}`;
}

function duration(us) {
  const [scale, unit] = us >= 999500 ? [1e6, "s"] : us >= 999.5 ? [1e3, "ms"] : [1, "µs"];
  return `${Number((us / scale).toPrecision(3))}\u00a0${unit}`;
}

const timestamp = (us, digits = 6) => (data.start + us / 1e6).toFixed(digits);

const FORMATS = {
  number: count,
  ranking: count,
  bytes,
  duration,
  share: (share) => `${count(share * 100)}%`,
  time: (us) => timestamp(us),
  hex: (value) => `0x${value.toString(16)}`,
  id: String,
  text: String,
};
