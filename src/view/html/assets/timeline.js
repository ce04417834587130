/* Draws a bar for each life, and finds the one at a point. */
/* global data, findings, lives, view, PHASES, AXIS_HEIGHT, TimePicture, byId, element, penFor, fitted, drawOpenEnd, outside */
/* exported LifeTimeline */

const TITLE_HEIGHT = 20, LANE_HEIGHT = 14, TRACK_HEIGHT = 240, ALL_TRACKS_HEIGHT = 2400;
const LEAST_BAR_WIDTH = 2, REACH = 3;

/* Gives each life the lowest lane that is free. An open end takes room after its bar. */
function fillLanes(track) {
  const until = (life) => life.end + (life.openEnd ? view.whole / 50 : 0);
  const ending = [...track.lives].sort((a, b) => until(a) - until(b));
  const free = [];
  let ended = 0;

  for (const life of track.lives) {
    const before = free.length;
    while (until(ending[ended]) < life.start) free.push(ending[ended++].lane);
    if (free.length > before) free.sort((a, b) => b - a);
    life.lane = free.length ? free.pop() : track.lanes++;
  }
}

/* Tracks that findings point at come first. Returns the height of them all. */
function layOut(tracks) {
  const most = Math.min(TRACK_HEIGHT, Math.max(ALL_TRACKS_HEIGHT / tracks.length, 2 * LANE_HEIGHT));
  const isAccused = (track) => track.lives.some((life) => life.isAccused);
  let top = AXIS_HEIGHT;

  for (const life of lives) tracks[life.track].lives.push(life);
  for (const track of [...tracks.filter(isAccused), ...tracks.filter((each) => !isAccused(each) && each.lives.length)]) {
    fillLanes(track);
    track.top = top + TITLE_HEIGHT;
    track.laneHeight = Math.min(LANE_HEIGHT, most / track.lanes);
    top = track.top + track.laneHeight * track.lanes + 4;
  }
  return Math.ceil(top);
}

function drawPhase(pen, colour, phase, x, y, width, height) {
  const own = Math.max(height * phase.height, Math.min(height, 1)), top = y + (height - own) / 2;
  pen.fillStyle = colour(phase.colour);
  pen.fillRect(x, top, width, own);
  if (phase.isOpen) drawOpenEnd(pen, x + width, top, own);
  if (own < 5 || width < 5) return;
  pen.fillStyle = colour("--card");
  if (phase.hollow) pen.fillRect(x + 2, top + 2, width - 4, own - 4);
  for (let at = 3; phase.striped && at < width - 2; at += 5) pen.fillRect(x + at, top + 1, 1.5, own - 2);
}

class LifeTimeline extends TimePicture {
  constructor() {
    super(byId("timeline"), view);

    const kinds = new Set(lives.flatMap((life) => life.phases.filter((_, at) => at % 2)));
    this.tracks = data.tracks.map((name) => ({ name, lives: [], lanes: 0 }));
    this.height = layOut(this.tracks);
    this.chosen = this.matches = null;
    this.phasesUsed = PHASES.filter((_, kind) => kinds.has(kind));
    if (lives.some((life) => life.openEnd)) this.phasesUsed.push({ name: "no end seen", colour: "--quiet", height: 0.7, isOpen: true });
    if (data.gaps.length) this.phasesUsed.push({ name: "events lost", colour: "--lost", height: 1 });
  }

  box(life) {
    const track = this.tracks[life.track], x = this.x(life.start);
    return {
      x,
      y: track.top + life.lane * track.laneHeight,
      width: Math.max(this.x(life.end) - x, LEAST_BAR_WIDTH),
      height: track.laneHeight > 4 ? track.laneHeight - 2 : track.laneHeight,
    };
  }

  visible() {
    return lives.filter((life) => life.start <= view.at(1.02) && life.end >= view.from);
  }

  /* The nearest bar. Thin ones are widened and may overlap, so their true extents decide a tie. */
  lifeAt({ x, y }) {
    let best = null, least = REACH;

    for (const life of this.visible()) {
      const box = this.box(life);
      const distance = Math.hypot(outside(x, box.x, box.x + box.width), outside(y, box.y, box.y + box.height)) +
        outside(x, box.x, this.x(life.end)) / 1000;
      if (distance <= least) [best, least] = [life, distance];
    }
    return best;
  }

  drawLife(pen, colour, life) {
    const box = this.box(life), height = Math.max(box.height, 1);
    const phases = life.phases.filter((_, at) => at % 2).map((kind, at) => ({
      ...PHASES[kind], from: life.phases[2 * at], to: 2 * at + 2 < life.phases.length ? life.phases[2 * at + 2] : life.end,
    }));

    pen.globalAlpha = this.matches && !this.matches.has(life) ? 0.18 : 1;
    if (box.width > LEAST_BAR_WIDTH) {
      phases[phases.length - 1].isOpen = life.openEnd;
      for (const phase of phases) drawPhase(pen, colour, phase, this.x(phase.from), box.y, this.x(phase.to) - this.x(phase.from), height);
    } else {
      const longest = phases.reduce((a, b) => (b.to - b.from > a.to - a.from ? b : a));
      drawPhase(pen, colour, { ...longest, isOpen: life.openEnd }, box.x, box.y, box.width, height);
    }
    pen.globalAlpha = 1;
  }

  drawMarks(pen, colour) {
    for (const finding of [...findings].reverse()) {
      const x = this.x(finding.place.time);
      if (!finding.place.episodes.length || x < -5 || x > this.width + 5) continue;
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
  }

  drawLegend(colour) {
    const entries = this.phasesUsed.map((phase) => {
      const sample = element("canvas");
      drawPhase(penFor(sample, 26, 12), colour, phase, 0, 0, phase.isOpen ? 10 : 26, 12);
      return element("span", "", sample, phase.name);
    });
    if (findings.some((finding) => finding.place.episodes.length)) entries.push(element("span", "", "▼ finding"));
    byId("legend").replaceChildren(...entries);
  }

  paint(pen, colour) {
    pen.fillStyle = colour("--ink");
    for (const track of this.tracks.filter((each) => each.lanes)) pen.fillText(fitted(pen, track.name, this.width), 0, track.top - 5);
    for (const life of this.visible()) this.drawLife(pen, colour, life);
    this.drawMarks(pen, colour);
    this.drawLegend(colour);
  }
}
