/* The charts over time. They count every life, drawn or not, and follow the timeline's zoom. */
/* global data, view, ROLES, byId, element, count, bytes, duration, timestamp, showTip */
/* exported showCharts */

/* Steps are joined into this many at least, where a rate over a shorter one would be noise. */
const RATE_BARS = 100;

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function runningTotal(values) {
  let total = 0;
  return values.map((value) => (total += value));
}

function smoothed(values) {
  const width = Math.max(1, Math.round((view.to - view.from) / data.charts.step / RATE_BARS));
  return values.map((_, step) => {
    const group = values.slice(step - (step % width), step - (step % width) + width);
    return group.reduce((sum, value) => sum + value) / group.length;
  });
}

function addChart({ title, values, colour, format, scale }) {
  const step = data.charts.step;
  const top = element("span", "quiet");
  const svg = shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img" });
  let shown = [];

  svg.style.color = `var(${colour})`;
  byId("charts").append(element("div", "", element("div", "caption", element("h3", "", title), top), svg));
  view.listeners.push(() => {
    const x = (time) => (1000 * Math.min(Math.max((time - view.from) / (view.to - view.from), -0.01), 1.01));
    const first = Math.floor(view.from / step);
    const visible = (shown = values()).slice(first, Math.ceil(view.to / step));
    const highest = Math.max(...visible, 0);
    const steps = visible.map((value, at) => `V${101 - (97 * value) / (highest || 1)}H${x((first + at + 1) * step)}`);
    const gaps = data.gaps.map(([from, to]) => shape("rect", { x: x(from), width: Math.max(x(to) - x(from), 1), height: 100 }));

    svg.replaceChildren(...gaps, shape("path", { d: `M-10 110${steps.join("")}H1010V110Z` }));
    top.textContent = `${scale} ${format(highest)}`;
    svg.setAttribute("aria-label", `${title}: ${top.textContent}`);
  });
  svg.addEventListener("pointermove", (pointer) => {
    const box = svg.getBoundingClientRect(), time = view.timeAt((pointer.clientX - box.left) / box.width);
    showTip(pointer, `${format(shown[Math.floor(time / step)] || 0)} at ${timestamp(time)}`);
  });
  svg.addEventListener("pointerleave", (pointer) => showTip(pointer, ""));
}

function showCharts() {
  /* In the order of enum chart_kind. */
  const kinds = [
    { prepare: (values) => values, format: bytes, scale: `mean over ${duration(data.charts.step)}, up to` },
    { prepare: smoothed, format: count, scale: "up to" },
    { prepare: runningTotal, format: duration, scale: "up to" },
  ];

  for (const { key, title, kind, role } of data.chartKinds.filter((chart) => data.charts[chart.key])) {
    addChart({ ...kinds[kind], title, values: () => kinds[kind].prepare(data.charts[key]), colour: ROLES[role].colour });
  }
}
