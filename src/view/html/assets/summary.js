/* The verdict, the findings, the totals and the histograms. */
/* global data, lives, byId, element, count, bytes, duration */
/* exported showSummary */

const OPEN_FINDINGS = 2;

function showVerdict(report) {
  const grave = report.findings.find((finding) => finding.level !== "note");
  const files = report.files.map((file) => file.format === "log" ? `${file.file}: a log, with ${count(file.events)} known lines` :
    `${file.file}: ${count(file.events)} events in ` +
    `${duration((file.end - file.start) * 1e6)}${file.kernel ? `, Linux ${file.kernel}` : ""}`);
  byId("verdict").textContent = data.verdict.trim();
  byId("verdict").className = report.verdict.result === "inconclusive" ? "warning" :
    grave ? grave.level : data.lifeCount ? "good" : "note";
  byId("scope").textContent = report.verdict.message.slice(data.verdict.trim().length).trim() +
    (report.verdict.advice ? ` Next: ${report.verdict.advice}` : "");
  byId("inputs").textContent = files.join("; ");
  byId("footer").textContent = `Made by rdmatrace ${data.version}. This page may hold kernel addresses.`;
  document.title = `${report.files[0].file}: rdmatrace report`;
}

function folded(title, lines, open) {
  const text = element("pre", "", lines.join("\n"));
  const details = element("details", "", element("summary", "quiet", title), text);
  text.tabIndex = 0;
  details.open = open;
  return details;
}

function unindented(lines) {
  const indent = Math.min(...lines.map((line) => line.search(/\S|$/)));
  return lines.map((line) => line.slice(indent));
}

function frameLine(frame) {
  return `${frame.function || frame.module} ${frame.file ? `${frame.file}:${frame.line}` : `+${frame.offset}`}`;
}

function findingCard(finding, index, goTo) {
  const when = (finding.count > 1 ? `${count(finding.count)} times, first ` : "") +
    (finding.line ? `at line ${finding.line}` : finding.evidence.length ? `at ${finding.time.toFixed(6)}` : "");
  const title = element("h2", "", element("span", "level", finding.level), finding.rule, element("span", "quiet", when));
  const card = element("article", `finding ${finding.level}`, title, element("p", "", finding.message));
  const [advice, ...commands] = finding.advice.split("\n");
  const isOpen = index < OPEN_FINDINGS;

  if (finding.evidence.length) card.append(folded("Evidence", unindented(finding.evidence), isOpen));
  if (finding.registered_in) card.append(folded("Registered in", finding.registered_in.map(frameLine), isOpen));
  if (finding.released_in) card.append(folded("Released in", finding.released_in.map(frameLine), isOpen));
  card.append(element("p", "", element("strong", "", "Next: "), advice));
  if (commands.length) card.append(element("pre", "", commands.join("\n")));
  if (finding.evidence.length && lives.length) {
    title.append(element("button", "", "Show on the timeline"));
    card.classList.add("placed");
    card.addEventListener("click", (click) => {
      if (click.target.closest("button") || (!click.target.closest("details, pre") && getSelection().isCollapsed)) goTo(index);
    });
  }
  return card;
}

const FORMATS = { number: count, bytes, duration, share: (share) => `${count(share * 100)}%`, ranking: count };

function figureCard(name, label, value, format) {
  const figure = element("div", "figure", element("strong", "", format(value)), element("span", "quiet", label));
  figure.dataset.name = name;
  figure.title = String(value);
  return figure;
}

function histogramCard(title, times) {
  const tallest = Math.max(...times.histogram.map((bucket) => bucket.count));
  const rows = times.histogram.map((bucket) => {
    const bar = element("div", "bar");
    bar.style.width = `${(100 * bucket.count) / tallest}%`;
    return element("tr", "", element("th", "", `${duration(bucket.from_us)} to ${duration(bucket.to_us)}`),
      element("td", "", count(bucket.count)), element("td", "", bar));
  });
  const spread = `Median ${duration(times.median_us)}, 99th percentile ${duration(times.p99_us)}, ` +
    `maximum ${duration(times.max_us)}`;
  return element("div", "histogram", element("h2", "", title), element("p", "quiet", spread), element("table", "", ...rows));
}

function showSummary(goToFinding) {
  const report = data.report;

  showVerdict(report);
  byId("findings").append(...report.findings.map((finding, index) => findingCard(finding, index, goToFinding)));
  for (const { key, label, kind } of data.figures) {
    const path = kind === "ranking" ? `${key}.length` : key;
    const value = path.split(".").reduce((within, part) => within[part], report);

    if (kind === "histogram") byId("histograms").append(histogramCard(label, value));
    else byId("figures").append(figureCard(path, label, value, FORMATS[kind]));
  }
}
