/* Choosing, searching, zooming and the theme. */
/* global data, lives, view, timeline, byId, count, duration, timestamp, describe, showTip,
   showSummary, showCharts */

const refresh = () => view.show(view.from, view.to);

function frame(start, end) {
  const margin = Math.max((end - start) / 2, view.whole / 1e4, 10);
  view.show(start - margin, end + margin);
}

function choose(life) {
  const which = life && (life.key ? `--key ${life.key}` : life.qpn ? `--qp ${life.qpn}` : `--addr ${life.addr}`);
  timeline.chosen = life;
  byId("story").hidden = !life;
  if (life) {
    byId("story").textContent = life.story ||
      `${describe(life)}\nIts story is left out of this page: rdmatrace explain FILE ${which}`;
  }
  refresh();
}

function goToFinding(index) {
  const time = data.findingTimes[index];
  const distance = (life) => Math.max(life.start - time, time - life.end, 0) + (life.story ? 0 : view.whole);
  const own = lives.filter((life) => life.findings.includes(index)).sort((a, b) => distance(a) - distance(b));

  if (own.length) frame(Math.min(own[0].start, time), Math.max(own[0].end, time));
  else frame(time - view.whole / 100, time + view.whole / 100);
  choose(own[0]);
  timeline.canvas.focus({ preventScroll: true });
  (own.length ? byId("story") : timeline.canvas).scrollIntoView({ block: "nearest" });
}

/* Some events print hex with no 0x, so bare digits are read both ways. */
function readings(text) {
  const digits = text.trim().replace(/^0x/i, "");
  if (!/^[0-9a-f]+$/i.test(digits)) return [];
  return [BigInt(`0x${digits}`), ...(/^\d+$/.test(text.trim()) ? [BigInt(digits)] : [])];
}

function fits(life, number) {
  const covers = (start) => start && number >= BigInt(start) && number < BigInt(start) + BigInt(Math.max(life.len, 1));
  return [life.key, life.lkey, life.qpn].includes(`0x${number.toString(16)}`) || covers(life.addr) || covers(life.userAddr);
}

function search() {
  const text = byId("search").value, numbers = readings(text);
  const found = lives.filter((life) => numbers.some((number) => fits(life, number)));
  timeline.matches = text.trim() ? new Set(found) : null;
  byId("matches").textContent = !text.trim() ? "" : !numbers.length ? "Give a number, in hex or decimal" :
    `${count(found.length)} ${found.length === 1 ? "match" : "matches"}${lives.length < data.lifeCount ? " among the lives drawn" : ""}`;
  refresh();
}

function step(by) {
  const among = timeline.matches ? [...timeline.matches] : lives, at = among.indexOf(timeline.chosen);
  const life = at < 0 ? among.find((each) => each.start >= view.from) || among[0] : among[(at + by + among.length) % among.length];
  if (!life) return;
  if (timeline.matches || life.start > view.to || life.end < view.from) frame(life.start, life.end);
  choose(life);
}

function listenToPointer(canvas) {
  let dragged = null;

  canvas.addEventListener("pointerdown", (pointer) => {
    dragged = { x: pointer.clientX, distance: 0 };
    canvas.setPointerCapture(pointer.pointerId);
  });
  canvas.addEventListener("pointermove", (pointer) => {
    const life = !dragged && timeline.lifeAt(pointer.offsetX, pointer.offsetY);
    showTip(pointer, life && describe(life));
    if (!dragged) return;
    view.pan((dragged.x - pointer.clientX) / timeline.width);
    dragged = { x: pointer.clientX, distance: dragged.distance + Math.abs(dragged.x - pointer.clientX) };
  });
  canvas.addEventListener("pointerup", (pointer) => {
    if (dragged && dragged.distance < 4) choose(timeline.lifeAt(pointer.offsetX, pointer.offsetY));
    dragged = null;
  });
  canvas.addEventListener("pointercancel", () => (dragged = null));
  canvas.addEventListener("pointerleave", (pointer) => showTip(pointer, ""));
  /* The plain wheel scrolls the page, until the timeline has been clicked. */
  canvas.addEventListener("wheel", (wheel) => {
    if (!wheel.ctrlKey && !wheel.metaKey && document.activeElement !== canvas) return;
    wheel.preventDefault();
    if (Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) view.pan(wheel.deltaX / timeline.width);
    else view.zoom(Math.exp(-Math.max(Math.min(wheel.deltaY, 200), -200) / 300), wheel.offsetX / timeline.width);
  }, { passive: false });
}

function listenToKeys(canvas) {
  const actions = {
    "+": () => view.zoom(2),
    "=": () => view.zoom(2),
    "-": () => view.zoom(0.5),
    "0": () => view.show(0, view.whole),
    ArrowLeft: () => view.pan(-0.2),
    ArrowRight: () => view.pan(0.2),
    ArrowUp: () => step(-1),
    ArrowDown: () => step(1),
    Escape: () => choose(null),
  };

  canvas.addEventListener("keydown", (key) => {
    if (!actions[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
    key.preventDefault();
    actions[key.key]();
  });
  addEventListener("keydown", (key) => {
    if (key.key !== "/" || key.target === byId("search")) return;
    key.preventDefault();
    byId("search").focus();
  });
  byId("search").addEventListener("input", search);
  byId("search").addEventListener("keydown", (key) => key.key === "Enter" && step(key.shiftKey ? -1 : 1));
  byId("zoom-in").addEventListener("click", actions["+"]);
  byId("zoom-out").addEventListener("click", actions["-"]);
  byId("zoom-all").addEventListener("click", actions["0"]);
}

function startTheme() {
  const root = document.documentElement, prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const use = (dark) => {
    root.dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    refresh();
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
}

function sayWhatIsLeftOut() {
  const allDrawn = lives.length === data.lifeCount;
  byId("left-out").hidden = data.storyCount === data.lifeCount;
  byId("left-out").textContent = (allDrawn ? "Every life is drawn. " :
    `${count(data.lifeCount - lives.length)} of ${count(data.lifeCount)} lives are left out of the timeline, none longer than ` +
    `${duration(data.shortestDrawn)} or named by a finding. The charts, totals and histograms count them all. `) +
    `Stories are kept for ${count(data.storyCount)}: the longest, and those of the findings.`;
}

byId("page").hidden = false;
byId("over-time").hidden = !lives.length;
showSummary(goToFinding);
if (lives.length) {
  showCharts();
  timeline.start();
  listenToPointer(timeline.canvas);
  listenToKeys(timeline.canvas);
  sayWhatIsLeftOut();
  view.listeners.push(() => (byId("range").textContent = `${duration(view.to - view.from)} from ${timestamp(view.from)}`));
  new ResizeObserver(refresh).observe(byId("over-time"));
}
startTheme();
performance.mark("ready");
