/* Puts the page together. */
/* global timeline, byId, button, reveal, panel, startTheme, startSearch, showVerdict, showFindings, showSummary,
   showWaitGraphs, showIncidents, showMap, showTables, showOverTime */
/* exported trafficMap */

function showContents() {
  const parts = [...document.querySelectorAll(".card:not([hidden]), #totals:not([hidden])")];
  const titleOfPart = (part) => part.getAttribute("aria-label") || part.querySelector("h2").textContent;
  const firsts = parts.filter((part, at) => !at || titleOfPart(parts[at - 1]) !== titleOfPart(part));

  if (firsts.length > 2) byId("contents").append(...firsts.map((part) => button(titleOfPart(part), () => reveal(part), "link")));
}

byId("page").hidden = false;
panel.start();
showVerdict();
showSummary();
showWaitGraphs();
showIncidents();
showTables();
if (timeline) {
  showOverTime();
  startSearch();
}

const trafficMap = showMap();

showFindings();
showContents();
startTheme();
performance.mark("ready");
