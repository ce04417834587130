/* A table that can be sorted and filtered, and that shows its rows a few at a time. */
/* global element, button, onActivation, reveal, count, counted, FORMATS */
/* exported Table */

const FIRST_ROWS = 10, MORE_ROWS = 100;

const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

class Table {
  /*
   * A column has a title, a type of FORMATS, and perhaps isCost. A row has `cells`, with null for
   * what is unknown, and perhaps isBlamed. Columns with nothing in them are left out.
   */
  constructor({ title, columns, rows, note, choose }) {
    Object.assign(this, { title, rows, note, choose, only: null, sortedBy: null, limit: FIRST_ROWS });
    this.columns = columns.map((column, at) => ({ ...column, at })).filter(({ at }) => rows.some((row) => row.cells[at] !== null));
    this.filter = Object.assign(element("input"), { type: "search", placeholder: "Filter", oninput: () => this.narrow(null) });
    this.filter.setAttribute("aria-label", `Filter: ${title}`);
    this.body = element("tbody");
    this.status = element("p", "quiet");
    this.heads = this.columns.map((column) => element("th", this.classOf(column), button(column.title, () => this.sortBy(column))));
    this.card = element("div", "card", element("div", "tools", element("h2", "", title), element("span", "buttons", this.filter)),
      element("div", "scroller", element("table", "rows", element("thead", "", element("tr", "", ...this.heads)), this.body)), this.status);
    this.fill();
  }

  classOf(column) {
    return column.type === "text" ? "" : "numeric";
  }

  textOf(row, column) {
    return row.cells[column.at] === null ? "–" : FORMATS[column.type](row.cells[column.at]);
  }

  /* A cost begins with its highest. What is unknown comes last either way. */
  sortBy(column) {
    const isDescending = this.sortedBy === column ? !this.isDescending : Boolean(column.isCost);
    const compare = column.type === "text" ? NATURAL_ORDER.compare : (a, b) => a - b;

    this.rows.sort(({ cells: { [column.at]: a } }, { cells: { [column.at]: b } }) =>
      (a === null || b === null ? (a === null) - (b === null) : isDescending ? compare(b, a) : compare(a, b)));
    Object.assign(this, { sortedBy: column, isDescending });
    this.heads.forEach((head) => head.removeAttribute("aria-sort"));
    this.heads[this.columns.indexOf(column)].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    this.fill();
  }

  /* `only` is null, or has a test of rows and words for those that pass. */
  narrow(only) {
    Object.assign(this, { only, limit: FIRST_ROWS });
    this.fill();
  }

  goTo(only) {
    this.filter.value = "";
    this.narrow(only);
    reveal(this.card);
  }

  /* A number must be a whole cell, in either base, so that 7 does not find 17. */
  passing() {
    const wanted = this.filter.value.trim().toLowerCase();
    const fits = (text) => (/^(\d+|0x[\da-f]+)$/.test(wanted) ? Number(text) === Number(wanted) : text.toLowerCase().includes(wanted));
    const named = this.columns.filter((column) => ["text", "id", "hex"].includes(column.type));

    if (this.only) return this.rows.filter(this.only.test);
    return wanted ? this.rows.filter((row) => named.some((column) => fits(this.textOf(row, column)))) : this.rows;
  }

  rowElement(row) {
    const cells = this.columns.map((column) => element("td", this.classOf(column), this.textOf(row, column)));
    const made = element("tr", row.isBlamed ? "blamed" : "", ...cells);
    onActivation(made, () => this.choose(row, made.getBoundingClientRect().bottom));
    return made;
  }

  fill() {
    const rows = this.passing(), shown = rows.slice(0, this.limit);
    const more = () => {
      this.limit += MORE_ROWS;
      this.fill();
    };

    this.body.replaceChildren(...shown.map((row) => this.rowElement(row)));
    this.status.replaceChildren(
      shown.length < rows.length ? `${count(shown.length)} of ` : "",
      `${counted(rows.length, "row")}${this.only ? ` ${this.only.words}` : ""}. `,
      ...(shown.length < rows.length ? [button("Show more", more, "link"), " "] : []),
      ...(this.only ? [button("Show all rows", () => this.narrow(null), "link"), " "] : []),
      this.note || "");
  }
}
