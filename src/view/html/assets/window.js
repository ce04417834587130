/* The part of an axis that is in view, and the pointer, keys and buttons that move it. */
/* global element, button, showTip */
/* exported Axis, makeMovable */

class Axis {
  constructor(whole, least) {
    Object.assign(this, { whole: Math.max(whole, least), least, from: 0, listeners: [] });
    this.to = this.whole;
  }

  get length() {
    return this.to - this.from;
  }

  show(from, to) {
    const length = Math.min(Math.max(to - from, this.least), this.whole);
    this.from = Math.min(Math.max((from + to - length) / 2, 0), this.whole - length);
    this.to = this.from + length;
    this.refresh();
  }

  refresh() {
    this.listeners.forEach((listener) => listener());
  }

  showAll() {
    this.show(0, this.whole);
  }

  /* With room on both sides. */
  frame(start, end) {
    const margin = Math.max((end - start) / 2, this.whole / 1e4, 10);
    this.show(start - margin, end + margin);
  }

  at(fraction) {
    return this.from + this.length * fraction;
  }

  fractionOf(value) {
    return (value - this.from) / this.length;
  }

  zoom(factor, around = 0.5) {
    const pivot = this.at(around), length = Math.min(Math.max(this.length / factor, this.least), this.whole);
    this.show(pivot - length * around, pivot + length * (1 - around));
  }

  pan(fraction) {
    this.show(this.at(fraction), this.at(1 + fraction));
  }
}

/* Fractions of a pixel count, where bars are thin. */
function pointIn(canvas, pointer) {
  const box = canvas.getBoundingClientRect();
  return { x: pointer.clientX - box.left, y: pointer.clientY - box.top };
}

function listenToPointer(picture) {
  const canvas = picture.canvas;
  let drag = null;

  canvas.addEventListener("pointerdown", (pointer) => {
    if (pointer.button) return;
    drag = { ...pointIn(canvas, pointer), isMoving: false };
    canvas.setPointerCapture(pointer.pointerId);
  });
  canvas.addEventListener("pointermove", (pointer) => {
    const point = pointIn(canvas, pointer);
    showTip(pointer, drag ? "" : picture.describeAt(point));
    if (!drag || (!drag.isMoving && Math.hypot(drag.x - point.x, drag.y - point.y) < 4)) return;
    picture.pan(drag.x - point.x, drag.y - point.y);
    drag = { ...point, isMoving: true };
  });
  canvas.addEventListener("pointerup", (pointer) => {
    if (drag && !drag.isMoving) picture.clickAt(pointIn(canvas, pointer), pointer.clientY);
    drag = null;
  });
  canvas.addEventListener("pointercancel", () => (drag = null));
  canvas.addEventListener("pointerleave", (pointer) => showTip(pointer, ""));
  /* The plain wheel is left to scroll the page, as a picture may be taller than the window. */
  canvas.addEventListener("wheel", (wheel) => {
    const isSideways = Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY);
    if (!isSideways && !wheel.ctrlKey && !wheel.metaKey) return;
    wheel.preventDefault();
    if (isSideways) picture.pan(wheel.deltaX, 0);
    else picture.zoom(Math.exp(-Math.max(Math.min(wheel.deltaY, 200), -200) / 300), pointIn(canvas, wheel));
  }, { passive: false });
}

/*
 * A picture has a canvas, a width, draw(), pan(x, y), zoom(factor, point), showAll(), describeAt(point),
 * clickAt(point, heightInWindow) and perhaps more `keys`. Returns its three buttons.
 */
function makeMovable(picture) {
  const stride = () => picture.width / 5;
  const keys = {
    "+": () => picture.zoom(2),
    "=": () => picture.zoom(2),
    "-": () => picture.zoom(0.5),
    "0": () => picture.showAll(),
    ArrowLeft: () => picture.pan(-stride(), 0),
    ArrowRight: () => picture.pan(stride(), 0),
    ...picture.keys,
  };
  const buttons = [button("+", keys["+"]), button("−", keys["-"]), button("Show all", keys["0"])];

  listenToPointer(picture);
  picture.canvas.addEventListener("keydown", (key) => {
    if (!keys[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
    key.preventDefault();
    keys[key.key]();
  });
  buttons[0].setAttribute("aria-label", "Zoom in");
  buttons[1].setAttribute("aria-label", "Zoom out");
  picture.canvas.closest(".card").querySelector(".tools").append(element("span", "buttons", ...buttons));
  return buttons;
}
