/* The timeline of what happened: a row for each finding, and one for each way in which ranks ended. */
/* global data, findings, processes, memberWord, titleOf, describeProcess, Axis, AXIS_HEIGHT, TimePicture, makeMovable,
   RIGHT_MARGIN, outside, drawOpenEnd, fitted, byId, reveal, panel, count, counted, duration, timestamp */
/* exported showIncidents */

const INCIDENT_ROW_HEIGHT = 36, INCIDENT_BAR_HEIGHT = 12, FINDING_ROWS = 30, ENDING_ROWS = 10;

const ENDING_COLOURS = { failed: "--error", stopped: "--preparing", cut: "--waiting", well: "--good" };

function findingRow(finding) {
  const title = `${finding.rule}${finding.place.subject && `: ${finding.place.subject}`}`;
  const marks = finding.place.episodes.map(([start, end, isOpen]) => ({
    start,
    end,
    isOpen,
    tip: `${title}\n${end > start ? `${isOpen ? "At least " : ""}${duration(end - start)} from` : "At"} ${timestamp(start)}`,
    choose: () => reveal(byId(`finding-${finding.index}`)),
  }));
  const length = marks.length === 1 && marks[0].end > marks[0].start ? marks[0].end - marks[0].start : 0;
  const extent = length ? ` (${marks[0].isOpen ? "at least " : ""}${duration(length)})` : "";
  const cut = finding.place.lacksEpisodes ? ` (${marks.length - 1} early times and the last, of ${count(finding.count)})` : "";

  return { finding, marks, colour: `--${finding.level}`, title: title + extent + cut };
}

/* The earliest first. */
function endingRows() {
  const groups = new Map();

  for (const process of processes.filter(({ outcome }) => outcome !== "running").sort((a, b) => a.end - b.end)) {
    if (!groups.has(process.ending)) groups.set(process.ending, []);
    groups.get(process.ending).push(process);
  }
  return [...groups].map(([ending, ended]) => ({
    title: `${ended.length === 1 ? titleOf(ended[0]) : counted(ended.length, ...memberWord)}: ${ending}`,
    colour: ENDING_COLOURS[ended[0].outcome],
    marks: ended.map((process) => ({
      start: process.end,
      end: process.end,
      tip: `${titleOf(process)}: ${ending}\nAt ${timestamp(process.end)}`,
      choose: (height) => panel.show(describeProcess(process), height),
    })),
  }));
}

class IncidentTimeline extends TimePicture {
  constructor(rows) {
    super(byId("incident-timeline"), new Axis(data.length, 1));
    Object.assign(this, { rows, chosen: null, height: AXIS_HEIGHT + rows.length * INCIDENT_ROW_HEIGHT });
    this.canvas.setAttribute("aria-label", rows.map((row) => `${row.title}, at ${timestamp(row.marks[0].start)}`).join("; "));
  }

  markAt({ x, y }) {
    const row = this.rows[Math.floor((y - AXIS_HEIGHT) / INCIDENT_ROW_HEIGHT)];
    const distance = (mark) => outside(x, this.x(mark.start), this.x(mark.end));
    const nearest = row && row.marks.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    return nearest && distance(nearest) <= 8 ? nearest : null;
  }

  describeAt(point) {
    const mark = this.markAt(point);
    return mark && mark.tip;
  }

  clickAt(point, height) {
    const mark = this.markAt(point);
    if (mark) mark.choose(height);
  }

  goTo(row) {
    this.chosen = row;
    this.axis.showAll();
    reveal(byId("incidents"), this.canvas);
    if (this.rows.indexOf(row) * INCIDENT_ROW_HEIGHT > innerHeight / 2) scrollBy(0, this.rows.indexOf(row) * INCIDENT_ROW_HEIGHT);
  }

  drawMarks(pen, row, y) {
    const half = INCIDENT_BAR_HEIGHT / 2;
    let drawn = null;

    for (const mark of row.marks) {
      const x = Math.round(this.x(mark.start)), width = this.x(mark.end) - x;
      if (width >= 4) pen.fillRect(x, y, width, INCIDENT_BAR_HEIGHT);
      else if (x !== drawn) pen.fill(new Path2D(`M${(drawn = x)} ${y}l${half} ${half}l-${half} ${half}l-${half} -${half}z`));
      if (mark.isOpen) drawOpenEnd(pen, x + Math.max(width, 0), y, INCIDENT_BAR_HEIGHT);
    }
  }

  paint(pen, colour) {
    this.rows.forEach((row, at) => {
      const top = AXIS_HEIGHT + at * INCIDENT_ROW_HEIGHT;
      pen.fillStyle = colour(row === this.chosen ? "--marked" : "--line");
      pen.fillRect(0, top, this.width + RIGHT_MARGIN, row === this.chosen ? INCIDENT_ROW_HEIGHT : 1);
      pen.fillStyle = colour("--ink");
      pen.fillText(fitted(pen, row.title, this.width), 2, top + 15);
      pen.fillStyle = colour(row.colour);
      this.drawMarks(pen, row, top + 20);
    });
  }
}

/* One instant in one process has its mark on the timeline of lives, and needs no picture of its own. */
function showIncidents() {
  const timed = findings.filter(({ place }) => place.episodes.length);
  const endings = processes.length > 1 && processes.some(({ outcome }) => outcome !== "well") ? endingRows() : [];
  const rows = [...timed.slice(0, FINDING_ROWS).map(findingRow), ...endings.slice(0, ENDING_ROWS)];
  const leftOut = timed.length + endings.length - rows.length;

  if (!rows.length || (processes.length < 2 && !rows.some((row) => row.marks.some((mark) => mark.end > mark.start)))) return;
  byId("incidents").hidden = false;
  if (leftOut) byId("incident-keys").append(` There is no room for ${counted(leftOut, "more row")}.`);

  const picture = new IncidentTimeline(rows);
  makeMovable(picture);
  for (const row of rows.filter(({ finding }) => finding)) {
    row.finding.ways.push({ label: "Timeline", kind: "timeline", go: () => picture.goTo(row) });
  }
}
