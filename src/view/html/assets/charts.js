/* The charts over time. They count every life, drawn or not, in the timeline's window. */
/* global data, lives, view, ROLES, pictures, byId, element, shape, count, bytes, duration, timestamp, showTip */
/* exported showCharts */

/* Adds `level` from `start` to `end`, as its mean over each of the window's steps. */
function addLevel(steps, start, end, level) {
  const last = steps.parts.length;
  const [from, to] = [start, end].map((time) => Math.min(Math.max(view.fractionOf(time), 0), 1) * last);

  for (const [at, change] of [[from, level], [to, -level]].filter(([place]) => place < last)) {
    steps.changes[Math.floor(at)] += change;
    steps.parts[Math.floor(at)] -= change * (at % 1);
  }
}

/* In the order of enum chart_kind. A rate over a very short step would be noise. */
const CHART_KINDS = [
  {
    steps: 500,
    add: (steps, life) => addLevel(steps, life.start, life.end, life.len),
    format: bytes,
    scale: (step) => `mean over ${duration(step)}, up to`,
  },
  {
    steps: 100,
    add(steps, life) {
      const at = Math.min(Math.floor(view.fractionOf(life.start) * steps.parts.length), steps.parts.length - 1);
      if (at >= 0 && life.start <= view.to) steps.parts[at] += 1e6 / steps.length;
    },
    format: count,
    scale: () => "up to",
  },
  {
    steps: 500,
    add: (steps, life) => addLevel(steps, life.start, life.end, steps.length),
    /* The sums of the lives that are not drawn are of each step of the whole trace. */
    restScale: (steps) => steps.length / data.chartStep,
    isRunningTotal: true,
    format: duration,
    scale: () => "in view:",
  },
];

function valuesInView(chart, kind) {
  const steps = { length: view.length / kind.steps, parts: new Float64Array(kind.steps), changes: new Float64Array(kind.steps) };
  const first = Math.floor(view.from / data.chartStep), rest = chart.rest.slice(first, Math.ceil(view.to / data.chartStep));
  const scale = kind.restScale ? kind.restScale(steps) : 1;
  let level = 0, total = 0;

  for (const life of lives) if (life.charts & chart.bit) kind.add(steps, life);
  rest.forEach((value, at) => addLevel(steps, (first + at) * data.chartStep, (first + at + 1) * data.chartStep, value * scale));
  return {
    isRough: view.length < view.whole && rest.some(Boolean),
    values: Array.from(steps.parts, (part, at) => {
      const value = Math.max((level += steps.changes[at]) + part, 0);
      return kind.isRunningTotal ? (total += value) : value;
    }),
  };
}

function addChart(chart) {
  const kind = CHART_KINDS[chart.kind], top = element("span", "quiet");
  const svg = shape("svg", { viewBox: "0 0 1000 100", preserveAspectRatio: "none", role: "img" });
  const x = (time) => 1000 * Math.min(Math.max(view.fractionOf(time), -0.01), 1.01);
  let shown = [];

  function draw() {
    const { values, isRough } = valuesInView(chart, kind), highest = Math.max(...(shown = values));
    const steps = values.map((value, at) => `V${101 - (97 * value) / Math.max(highest, 1e-3)}H${(1000 * (at + 1)) / kind.steps}`);
    const gaps = data.gaps.map(([from, to]) => shape("rect", { x: x(from), width: Math.max(x(to) - x(from), 1), height: 100 }));

    svg.replaceChildren(...gaps, shape("path", { d: `M-10 110${steps.join("")}H1010V110Z` }));
    top.textContent = `${kind.scale(view.length / kind.steps)} ${isRough ? "about " : ""}${kind.format(highest < 1e-3 ? 0 : highest)}`;
    svg.setAttribute("aria-label", `${chart.title}: ${top.textContent}`);
  }

  svg.style.color = `var(${ROLES[chart.role].colour})`;
  svg.addEventListener("pointermove", (pointer) => {
    const box = svg.getBoundingClientRect(), fraction = (pointer.clientX - box.left) / box.width;
    showTip(pointer, `${kind.format(shown[Math.floor(fraction * kind.steps)] || 0)} at ${timestamp(view.at(fraction))}`);
  });
  svg.addEventListener("pointerleave", (pointer) => showTip(pointer, ""));
  byId("charts").append(element("div", "", element("div", "caption", element("h3", "", chart.title), top), svg));
  view.listeners.push(draw);
  pictures.push({ draw });
}

const showCharts = () => data.charts.forEach(addChart);
