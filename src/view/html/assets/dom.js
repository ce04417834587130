/* Making elements, the tip and the panel. Text from the trace only ever becomes a text node. */
/* exported byId, element, shape, button, onActivation, lines, reveal, showTip, panel */

const byId = (id) => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function button(label, act, className = "") {
  const made = element("button", className, label);
  made.type = "button";
  made.addEventListener("click", act);
  return made;
}

/* For what acts as a button but cannot be one. */
function onActivation(target, act) {
  target.setAttribute("tabindex", 0);
  target.addEventListener("click", act);
  target.addEventListener("keydown", (key) => key.key === "Enter" && act());
}

/* For a <pre>, so that what wraps is indented under its line. */
const lines = (texts) => texts.map((text) => element("span", "", `${text}\n`));

function reveal(target, focused = target) {
  if (!focused.hasAttribute("tabindex")) focused.tabIndex = -1;
  focused.focus({ preventScroll: true });
  target.scrollIntoView({ block: "start" });
}

function showTip(pointer, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(pointer.clientX + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(0, pointer.clientY - tip.offsetHeight - 10)}px`;
}

/* It floats, so it is in view wherever the choice was made, and the page never moves for it. */
const panel = {
  onClose: () => {},

  /* `clear` is a height in the window that it must leave uncovered. */
  show(text, clear = 0, onClose = () => {}) {
    this.close();
    this.onClose = onClose;
    byId("story").replaceChildren(...lines(text.trimEnd().split("\n")));
    byId("panel").hidden = false;
    byId("story").scrollTop = 0;
    byId("panel").classList.toggle("high", clear > innerHeight - byId("panel").offsetHeight - 30);
  },

  close() {
    const closed = this.onClose;
    this.onClose = () => {};
    byId("panel").hidden = true;
    closed();
  },

  start() {
    byId("close").addEventListener("click", () => this.close());
    addEventListener("keydown", (key) => key.key === "Escape" && this.close());
  },
};
