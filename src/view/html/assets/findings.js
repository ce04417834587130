/* The verdict, and a card for each finding. */
/* global data, findings, isGrave, byId, element, button, lines, reveal, count, counted, timestamp */
/* exported showVerdict, showFindings */

const OPEN_FINDINGS = 2, CULPRITS_NAMED = 3;

/* "cause" is the picture that shows a finding best. */
const WAY_ORDER = ["cause", "story", "timeline", "map", "table", "lives"];

/* A rank that left no recording may be the cause of all that the others' show. */
function showCulprits() {
  const named = findings.filter(isGrave).slice(0, CULPRITS_NAMED).map((finding) => element("div", "",
    button(finding.rule, () => reveal(byId(`finding-${finding.index}`)), "link"),
    ...(finding.place.subject ? [": ", element("strong", "", finding.place.subject)] : [])));

  if (data.job.suspects) {
    named.push(element("div", "", "Suspect, as its recording is missing or stops early: ", element("strong", "", data.job.suspects)));
  }
  byId("culprit").hidden = !named.length;
  byId("culprit").append(...named);
}

function showVerdict() {
  const { verdict } = data.report, line = data.verdict.trim(), grave = findings.find(isGrave);

  byId("verdict").textContent = line;
  byId("verdict").className = verdict.result === "inconclusive" ? "warning" : grave ? grave.level : data.lifeCount ? "good" : "note";
  byId("scope").textContent = verdict.message.slice(line.length).trim() + (verdict.advice ? ` Next: ${verdict.advice}` : "");
  byId("inputs").textContent = data.inputs.trim();
  byId("footer").textContent = `Made by rdmatrace ${data.version}. This page may hold kernel addresses.`;
  document.title = `${data.firstFile}: rdmatrace report`;
  showCulprits();
}

function folded(title, texts, open) {
  const details = element("details", "", element("summary", "quiet", title), element("pre", "", ...lines(texts)));
  details.open = open;
  return details;
}

function unindented(texts) {
  const indent = Math.min(...texts.map((text) => text.search(/\S|$/)));
  return texts.map((text) => text.slice(indent));
}

function frameLine(frame) {
  return `${frame.function || frame.module} ${frame.file ? `${frame.file}:${frame.line}` : `+${frame.offset}`}`;
}

const STACKS = { registered_in: "Registered in", released_in: "Released in", created_in: "Created in", called_in: "Called in" };

/* A click anywhere else on the card takes the first way. */
function addWays(card, finding) {
  const ways = finding.ways.sort((a, b) => WAY_ORDER.indexOf(a.kind) - WAY_ORDER.indexOf(b.kind));

  card.append(element("div", "places", element("span", "quiet", "Show:"), ...ways.map(({ label, go }) => button(label, go))));
  card.classList.add("placed");
  card.addEventListener("click", (click) => {
    if (!click.target.closest("button, details, pre") && getSelection().isCollapsed) ways[0].go();
  });
}

/* Its time is on its own host's clock, as its evidence is, and the pictures have one clock for all. */
function whenOf(finding) {
  const own = finding.time.toFixed(6), shared = timestamp(finding.place.time);
  const time = Math.abs(own - shared) > 1e-5 ? `${own} (${shared} in the pictures)` : own;
  const at = finding.line ? `at line ${finding.line}` : finding.evidence.length ? `at ${time}` : "";

  return finding.count > 1 ? `${count(finding.count)} times${at && ", first "}${at}` : at;
}

function findingCard(finding) {
  const title = element("h2", "", element("span", "level", finding.level), finding.rule, element("span", "quiet", whenOf(finding)));
  const card = element("article", `finding ${finding.level}`, title, element("p", "", finding.message));
  const [advice, ...commands] = finding.advice.split("\n");
  const isOpen = finding.index < OPEN_FINDINGS;

  card.id = `finding-${finding.index}`;
  if (finding.ways.length) addWays(card, finding);
  if (finding.evidence.length) card.append(folded("Evidence", unindented(finding.evidence), isOpen));
  for (const [key, label] of Object.entries(STACKS)) if (finding[key]) card.append(folded(label, finding[key].map(frameLine), isOpen));
  card.append(element("p", "", element("strong", "", "Next: "), advice));
  if (commands.length) card.append(element("pre", "", ...lines(commands)));
  if (finding.explain) card.append(element("p", "", element("strong", "", "More: "), element("code", "", finding.explain)));
  return card;
}

/* Once every other part has said where the findings lead. */
function showFindings() {
  const leftOut = data.findingCount - findings.length;

  byId("findings").append(...findings.map(findingCard));
  if (!leftOut) return;
  byId("findings").append(element("p", "", `There is no room for ${counted(leftOut, "more finding")}; 'report --full' shows them all.`));
}
