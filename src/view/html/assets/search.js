/* Finding a key, an address, a QP number or an XID. */
/* global data, findings, lives, timeline, lifeTables, leftOutStory, byId, panel, counted */
/* exported startSearch */

/* Some events print hex with no 0x, so bare digits are read both ways. A label may come first. */
function readings(text) {
  const number = text.trim().replace(/^(qpn?|xid|[lr]?key|addr(ess)?)[\s=:#]*/i, ""), digits = number.replace(/^0x/i, "");
  if (!/^[0-9a-f]+$/i.test(digits)) return [];
  return [BigInt(`0x${digits}`), ...(/^\d+$/.test(number) ? [BigInt(digits)] : [])];
}

function fits(object, numbers) {
  const names = [object.key, object.lkey, object.qpn, object.xid];
  const covers = (start, number) => start && number >= BigInt(start) && number < BigInt(start) + BigInt(Math.max(object.len || 0, 1));
  const isNamed = (number) => names.includes(`0x${number.toString(16)}`);
  return numbers.some((number) => isNamed(number) || covers(object.addr, number) || covers(object.userAddr, number));
}

/* What has no bar may still be in a finding or a table. */
function storiesElsewhere(numbers) {
  const named = findings.filter((finding) => [finding.object, ...finding.also].some((object) => fits(object, numbers)));
  const rows = lifeTables.flatMap((table) => table.rows.filter((row) => fits(row, numbers)));
  return [
    ...named.map((finding) => [`${finding.rule}: ${finding.message}`, finding.explain || ""].join("\n")),
    ...rows.map((row) => leftOutStory(`QP ${row.qpn}`, row.command)),
  ];
}

function sayMatches(found, elsewhere) {
  if (!found && elsewhere) return `${counted(elsewhere, "match", "matches")}, with no bar`;
  return `${counted(found, "match", "matches")}${lives.length < data.lifeCount ? " among the lives drawn" : ""}`;
}

function startSearch() {
  const field = byId("search");
  let elsewhere = [], shown = 0;

  function step(by) {
    if (elsewhere.length) panel.show(elsewhere[(shown = (shown + by + elsewhere.length) % elsewhere.length)]);
    else if (timeline.matches) timeline.step(by);
  }

  field.addEventListener("input", () => {
    const text = field.value.trim(), numbers = readings(text), found = lives.filter((life) => fits(life, numbers));

    elsewhere = found.length ? [] : storiesElsewhere(numbers);
    shown = -1;
    timeline.matches = text ? new Set(found) : null;
    byId("matches").textContent = text && (numbers.length ? sayMatches(found.length, elsewhere.length) : "Give a hex or decimal number");
    panel.close();
    timeline.draw();
    step(1);
  });
  field.addEventListener("keydown", (key) => key.key === "Enter" && step(key.shiftKey ? -1 : 1));
  addEventListener("keydown", (key) => {
    if (key.key !== "/" || key.target.matches("input")) return;
    key.preventDefault();
    field.focus();
  });
}
