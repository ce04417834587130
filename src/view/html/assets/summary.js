/* The totals, the terminal's summary with its caveats, and the histograms. */
/* global data, byId, element, count, duration, FORMATS */
/* exported showSummary */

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

function factsCard({ heading, rows }) {
  const pairs = rows.flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
  return element("div", "facts", element("h2", "", heading), element("dl", "", ...pairs));
}

function showSummary() {
  const report = data.report;

  for (const { key, label, kind, suffersFromLoss } of data.figures) {
    const path = kind === "ranking" ? `${key}.length` : key;
    const value = path.split(".").reduce((within, part) => within[part], report);
    const caveat = suffersFromLoss && report.input.lost ? " (uncertain: events were lost)" : "";

    if (kind === "histogram") byId("histograms").append(histogramCard(label, value));
    else byId("figures").append(figureCard(path, label + caveat, value, FORMATS[kind]));
  }
  byId("job").append(...data.jobSections.map(factsCard));
  byId("summary").append(...data.sections.filter(({ rows }) => rows.length).map(factsCard));
  byId("totals").hidden = !byId("totals").textContent.trim();
}
