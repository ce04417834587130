/* Draws a bar for each life, and finds the one at a point. */
/* global data, lives, view, PHASES, byId, element, timestamp */
/* exported timeline */

const AXIS_HEIGHT = 20, TITLE_HEIGHT = 20, LANE_HEIGHT = 14, TRACK_HEIGHT = 240, LEAST_BAR_WIDTH = 2;

/* Puts each life in the first free lane of its track, and returns the height of it all. */
function layOut(tracks) {
  for (const life of lives) {
    const ends = tracks[life.track].ends;
    const free = ends.findIndex((end) => end < life.start);
    life.lane = free < 0 ? ends.length : free;
    ends[life.lane] = life.end;
  }
  return tracks.reduce((top, track) => {
    track.top = top + TITLE_HEIGHT;
    track.laneHeight = Math.min(LANE_HEIGHT, TRACK_HEIGHT / track.ends.length);
    return track.top + track.laneHeight * track.ends.length + 4;
  }, AXIS_HEIGHT);
}

function palette() {
  const style = getComputedStyle(document.documentElement), known = {};
  return (name) => known[name] || (known[name] = style.getPropertyValue(name));
}

function drawPhase(pen, colour, phase, x, y, width, height) {
  const own = Math.max(height * phase.height, Math.min(height, 1)), top = y + (height - own) / 2;
  pen.fillStyle = colour(phase.colour);
  pen.fillRect(x, top, width, own);
  if (own < 5 || width < 5) return;
  pen.fillStyle = colour("--card");
  if (phase.hollow) pen.fillRect(x + 2, top + 2, width - 4, own - 4);
  for (let at = 3; phase.striped && at < width - 2; at += 5) pen.fillRect(x + at, top + 1, 1.5, own - 2);
}

function penFor(canvas, width, height) {
  const pen = canvas.getContext("2d");
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return pen;
}

const timeline = {
  canvas: byId("timeline"),
  tracks: data.tracks.map((name) => ({ name, ends: [] })),
  chosen: null,
  matches: null,
  width: 1,

  x(time) {
    return Math.min(Math.max(((time - view.from) / (view.to - view.from)) * this.width, -10), this.width + 10);
  },

  box(life) {
    const track = this.tracks[life.track], x = this.x(life.start);
    return {
      x: Math.min(x, life.start <= view.to ? this.width - LEAST_BAR_WIDTH : x),
      y: track.top + life.lane * track.laneHeight,
      width: Math.max(this.x(life.end) - x, LEAST_BAR_WIDTH),
      height: track.laneHeight > 4 ? track.laneHeight - 2 : Math.max(track.laneHeight, 1),
    };
  },

  visible() {
    return lives.filter((life) => life.start <= view.to && life.end >= view.from);
  },

  lifeAt(x, y) {
    return this.visible().reverse().find((life) => {
      const box = this.box(life);
      return x >= box.x - 2 && x <= box.x + box.width + 2 && y >= box.y - 1 && y <= box.y + box.height + 1;
    });
  },

  drawAxis(pen, colour) {
    const rough = ((view.to - view.from) * 110) / this.width, power = 10 ** Math.floor(Math.log10(rough));
    const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
    const origin = (data.start * 1e6) % step, digits = Math.max(0, 6 - Math.floor(Math.log10(step)));

    for (let tick = Math.ceil((view.from + origin) / step); tick * step - origin < view.to; tick++) {
      const time = tick * step - origin, label = `${timestamp(time, digits)} s`;
      pen.fillStyle = colour("--line");
      pen.fillRect(Math.round(this.x(time)), 0, 1, this.height);
      pen.fillStyle = colour("--quiet");
      if (this.x(time) + pen.measureText(label).width + 4 < this.width) pen.fillText(label, this.x(time) + 4, 12);
    }
    pen.fillStyle = colour("--lost");
    for (const [from, to] of data.gaps) pen.fillRect(this.x(from), AXIS_HEIGHT, Math.max(this.x(to) - this.x(from), 1), this.height);
  },

  drawLife(pen, colour, life) {
    const box = this.box(life);
    pen.globalAlpha = this.matches && !this.matches.has(life) ? 0.18 : 1;
    /* A bar too short to divide takes the look of its longest phase. */
    for (let at = 0, longest = -1; at < life.phases.length; at += 2) {
      const from = life.phases[at], to = at + 2 < life.phases.length ? life.phases[at + 2] : life.end;
      const phase = PHASES[life.phases[at + 1]];
      if (box.width > LEAST_BAR_WIDTH) drawPhase(pen, colour, phase, this.x(from), box.y, this.x(to) - this.x(from), box.height);
      else if (to - from > longest) drawPhase(pen, colour, phase, box.x, box.y, box.width, box.height);
      longest = Math.max(longest, to - from);
    }
    pen.globalAlpha = 1;
  },

  drawMarks(pen, colour) {
    for (const [index, finding] of [...data.report.findings.entries()].reverse()) {
      const x = this.x(data.findingTimes[index]);
      if (!finding.evidence.length || x < -5 || x > this.width + 5) continue;
      /* At an edge the mark leans inwards, so that all of it shows. */
      const left = Math.min(Math.max(x - 5, 0), this.width - 10);
      pen.fillStyle = colour(`--${finding.level}`);
      pen.fill(new Path2D(`M${left} ${AXIS_HEIGHT - 5}h10L${x} ${AXIS_HEIGHT + 3}z`));
    }
    if (!this.chosen) return;
    const box = this.box(this.chosen);
    pen.strokeStyle = colour("--ink");
    pen.lineWidth = 2;
    pen.strokeRect(box.x - 2, box.y - 1, box.width + 4, box.height + 2);
  },

  draw() {
    this.width = this.canvas.clientWidth || 1;
    const colour = palette(), pen = penFor(this.canvas, this.width, this.height);
    this.drawAxis(pen, colour);
    pen.fillStyle = colour("--ink");
    for (const track of this.tracks) pen.fillText(track.name, 0, track.top - 5);
    for (const life of this.visible()) this.drawLife(pen, colour, life);
    this.drawMarks(pen, colour);
    this.drawLegend(colour);
  },

  drawLegend(colour) {
    const entries = this.phasesUsed.map((phase) => {
      const sample = element("canvas");
      drawPhase(penFor(sample, 26, 12), colour, phase, 0, 0, 26, 12);
      return element("span", "", sample, phase.name);
    });
    if (data.report.findings.some((finding) => finding.evidence.length)) entries.push(element("span", "", "▼ finding"));
    byId("legend").replaceChildren(...entries);
  },

  start() {
    const kinds = new Set(lives.flatMap((life) => life.phases.filter((_, at) => at % 2)));
    this.phasesUsed = PHASES.filter((_, kind) => kinds.has(kind));
    if (data.gaps.length) this.phasesUsed.push({ name: "events lost", colour: "--lost", height: 1 });
    this.height = Math.ceil(layOut(this.tracks));
    this.canvas.style.height = `${this.height}px`;
    view.listeners.push(() => this.draw());
  },
};
