/* The section "Over time": choosing a life on the timeline, and the ways that lead to one. */
/* global data, findings, lives, livesById, view, describe, storyOf, leftOutStory, LifeTimeline, pictures,
   makeMovable, showCharts, byId, panel, count, duration, timestamp */
/* exported timeline, showOverTime */

const timeline = lives.length ? new LifeTimeline() : null;

const heightOf = (life) => timeline.canvas.getBoundingClientRect().top + timeline.box(life).y;

function choose(life, clear = heightOf(life)) {
  panel.show(storyOf(life), clear, () => {
    timeline.chosen = null;
    timeline.draw();
  });
  timeline.chosen = life;
  timeline.draw();
}

/* To between the tools, which stay at the top of the window, and the panel. */
function scrollToHeight(height) {
  const tools = byId("over-time").querySelector(".tools").offsetHeight;
  if (height > tools + 20 && height < innerHeight / 2) return;
  /* The page may end before the bar is high enough. */
  byId("page").style.paddingBottom = "50vh";
  scrollBy(0, height - Math.max(tools + 60, innerHeight * 0.35));
}

/* `time` is to be in view too. */
function goToLife(life, time) {
  view.frame(Math.min(life.start, time), Math.max(life.end, time));
  scrollToHeight(heightOf(life));
  choose(life);
}

function step(by) {
  const among = timeline.matches ? [...timeline.matches] : lives, at = among.indexOf(timeline.chosen);
  const life = at < 0 ? among.find((each) => each.start >= view.from) || among[0] : among[(at + by + among.length) % among.length];
  if (!life) return;
  if (timeline.matches || life.start > view.to || life.end < view.from) view.frame(life.start, life.end);
  scrollToHeight(heightOf(life));
  choose(life);
}

function goToFinding(finding) {
  const life = livesById.get(finding.place.life), time = finding.place.time;

  timeline.canvas.focus({ preventScroll: true });
  if (life) {
    goToLife(life, time);
    return;
  }
  view.frame(time - view.whole / 100, time + view.whole / 100);
  scrollToHeight(timeline.canvas.getBoundingClientRect().top);
  panel.show(leftOutStory(`${finding.rule} at ${timestamp(time)}`, finding.explain));
}

function sayWhatIsLeftOut() {
  const told = lives.filter((life) => life.story).length;
  byId("left-out").hidden = told === data.lifeCount;
  byId("left-out").textContent = (lives.length === data.lifeCount ? "Every life is drawn. " :
    `${count(data.lifeCount - lives.length)} of ${count(data.lifeCount)} lives are left out of the timeline: those of up to ` +
    `${duration(data.shortestDrawn)}${data.lacksTracks ? ", and those of ranks whose tracks find no room" : ""}. ` +
    "The charts, totals and histograms count them all. ") +
    `Stories are kept for ${count(told)}: the longest, and those of the findings.`;
}

function showOverTime() {
  const sayRange = () => (byId("range").textContent = `${duration(view.length)} from ${timestamp(view.from)}`);

  byId("over-time").hidden = false;
  showCharts();
  Object.assign(timeline, {
    keys: { ArrowUp: () => step(-1), ArrowDown: () => step(1) },
    step,
    describeAt(point) {
      const life = this.lifeAt(point);
      return life && describe(life);
    },
    clickAt(point, height) {
      const life = this.lifeAt(point);
      if (life) choose(life, height);
      else panel.close();
    },
  });
  makeMovable(timeline).forEach((made, at) => (made.id = ["zoom-in", "zoom-out", "zoom-all"][at]));
  view.listeners.push(sayRange);
  pictures.push({ draw: sayRange });
  sayWhatIsLeftOut();
  for (const finding of findings.filter(({ place }) => place.episodes.length)) {
    const way = livesById.has(finding.place.life) ? { label: "Its story", kind: "story" } : { label: "Lives at that time", kind: "lives" };
    finding.ways.push({ ...way, go: () => goToFinding(finding) });
  }
}
