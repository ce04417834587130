/* What the drawn pictures share: pens, the theme's colours and the axis of time. */
/* global data, byId, timestamp */
/* exported AXIS_HEIGHT, RIGHT_MARGIN, pictures, outside, palette, penFor, fitted, drawOpenEnd, TimePicture, startTheme */

const AXIS_HEIGHT = 20, RIGHT_MARGIN = 18;

/* All are drawn again when the theme or the width changes. */
const pictures = [];

/* How far a value lies outside a range. */
const outside = (value, from, to) => Math.max(from - value, value - to, 0);

function palette() {
  const style = getComputedStyle(document.documentElement), known = {};
  return (name) => known[name] || (known[name] = style.getPropertyValue(name).trim());
}

function penFor(canvas, width, height) {
  const pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

function fitted(pen, text, width) {
  let length = Math.min(text.length, Math.floor(width / 3));
  if (pen.measureText(text).width <= width) return text;
  while (length > 0 && pen.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return `${text.slice(0, length)}…`;
}

/* Three dashes that fade, from `x` on, for what is not seen to end. */
function drawOpenEnd(pen, x, y, height) {
  const alpha = pen.globalAlpha;
  for (const dash of [0, 1, 2]) {
    pen.globalAlpha = alpha * (0.75 - dash * 0.22);
    pen.fillRect(x + 2 + dash * 5, y, 3, height);
  }
  pen.globalAlpha = alpha;
}

/* A canvas whose width is a window of time. Room is left at its right for the open ends. */
class TimePicture {
  constructor(canvas, axis) {
    Object.assign(this, { canvas, axis, width: 1, height: 1 });
    axis.listeners.push(() => this.draw());
    pictures.push(this);
  }

  x(time) {
    return Math.min(Math.max(this.axis.fractionOf(time) * this.width, -30), this.width + 30);
  }

  pan(x) {
    this.axis.pan(x / this.width);
  }

  zoom(factor, point) {
    this.axis.zoom(factor, point ? point.x / this.width : 0.5);
  }

  showAll() {
    this.axis.showAll();
  }

  drawAxis(pen, colour) {
    const rough = (this.axis.length * 110) / this.width, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const origin = (data.start * 1e6) % step, digits = Math.max(0, 6 - Math.floor(Math.log10(step)));

    for (let tick = Math.ceil((this.axis.from + origin) / step); tick * step - origin < this.axis.to; tick++) {
      const time = tick * step - origin, label = `${timestamp(time, digits)} s`;
      pen.fillStyle = colour("--line");
      pen.fillRect(Math.round(this.x(time)), 0, 1, this.height);
      pen.fillStyle = colour("--quiet");
      if (this.x(time) + pen.measureText(label).width + 4 < this.width) pen.fillText(label, this.x(time) + 4, 12);
    }
    pen.fillStyle = colour("--lost");
    for (const [from, to] of data.gaps) pen.fillRect(this.x(from), AXIS_HEIGHT, Math.max(this.x(to) - this.x(from), 1), this.height);
  }

  draw() {
    const colour = palette();
    this.width = Math.max(this.canvas.clientWidth - RIGHT_MARGIN, 1);
    this.canvas.style.height = `${this.height}px`;

    const pen = penFor(this.canvas, this.width + RIGHT_MARGIN, this.height);
    this.drawAxis(pen, colour);
    this.paint(pen, colour);
  }
}

function startTheme() {
  const root = document.documentElement, prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const redraw = () => pictures.forEach((picture) => picture.draw());
  const use = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    redraw();
  };
  let wasDark = false;

  use(prefersDark.matches);
  prefersDark.addEventListener("change", () => use(prefersDark.matches));
  byId("theme").addEventListener("click", () => use(root.dataset.theme !== "dark"));
  addEventListener("beforeprint", () => {
    wasDark = root.dataset.theme === "dark";
    document.querySelectorAll("details").forEach((details) => (details.open = true));
    use(false);
  });
  addEventListener("afterprint", () => use(wasDark));
  addEventListener("resize", redraw);
}
