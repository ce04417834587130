/* The graph of who waits for whom. Its root is at the left, and what does not fit is folded into groups. */
/* global data, findings, processes, memberWord, nameOf, describeProcess, byId, element, shape, onActivation, reveal, panel,
   count, counted, duration */
/* exported showWaitGraphs */

const NODE = { width: 196, height: 44, column: 260, row: 54 };

/* How many of a node's followers are shown at first, by its distance from the root; and how many a click adds, and how far. */
const FOLLOWERS_SHOWN = [6, 1], FOLLOWERS_ADDED = 8, CHAIN_ADDED = 6, ROOTS_SHOWN = 4;

/* What a branch hangs on, as in job/ranks/wait_tree.h. */
const AS_ROOT = -1, ON_UNSEEN = -2;

const GRAPH_KINDS = {
  stall: {
    title: "Who waits for whom",
    state: (process) => (process.lastWait ? `waiting for ${duration(process.lastWait)}` : "waiting"),
    weight: (messages) => `sent ${counted(messages, "untaken message")}`,
    key: "An arrow leads from one that waits to the peer through which it is nearest to the root. A recording shows connections, " +
      "and not which message is wanted. A thick arrow has proof: the peer has not taken what was sent to it.",
  },
  late: {
    title: "Who waits for whom",
    state: (process) => `waited ${duration(process.waited)} in all`,
    weight: (ns) => `waited ${duration(ns / 1000)} for it`,
    key: "An arrow leads from one that waited to a peer whose messages ended its waits, and through which it is nearest to the root.",
  },
  fall: {
    title: "Who went down after whom",
    state: (process) => (process.outcome === "stopped" ? "told to stop" : process.ending.replace(/ \(.*/, "")),
    key: "An arrow leads from one that was affected to the peer through which it is nearest to the root.",
  },
};

const CYCLE_KEY = "They wait in a cycle, so none is the root. An arrow leads from each to the only peer that it can be waiting for.";

/* Returns the roots, and the nodes that no traced connection joins to one. */
function growNodes(tree, kind) {
  const node = (members) => ({ followers: [], size: 1, ...members });
  const missing = data.job.missing[tree.team];
  const unseen = node({ isRoot: true, isUnseen: true, title: missing ? `rank ${missing}` : "a peer", state: "no recording" });
  const nodes = [], roots = tree.hasUnseenRoot ? [unseen] : [], loose = [];

  for (let at = 0; at < tree.branches.length; at += 3) {
    const [place, on, weight] = tree.branches.slice(at, at + 3), process = processes[place];
    const made = node({ process, weight, isRoot: on === AS_ROOT, parent: on === ON_UNSEEN ? unseen : nodes[on] });

    made.title = nameOf(process);
    made.state = made.isRoot ? process.host : weight ? kind.weight(weight) : kind.state(process);
    nodes.push(made);
    (made.parent ? made.parent.followers : made.isRoot ? roots : loose).push(made);
  }
  /* The cycle goes first at every step, and so lies along the top row. */
  for (let made = nodes.find(({ process }) => process.place === tree.closesCircle); made; made = made.parent) {
    made.isInCycle = true;
    if (made.parent) made.parent.followers.sort((a, b) => (b === made) - (a === made));
  }
  for (const made of nodes.reverse().filter(({ parent }) => parent)) made.parent.size += made.size;
  return { roots, loose };
}

function openChain(node, steps) {
  if (!steps || node.followers.length !== 1) return;
  node.shown = 1;
  openChain(node.followers[0], steps - 1);
}

class WaitGraph {
  constructor(tree) {
    const kind = GRAPH_KINDS[tree.kind], { roots, loose } = growNodes(tree, kind);
    const closer = processes[tree.closesCircle];
    const key = roots.length ? kind.key : "All wait, and the recordings show no root.";
    const notes = [
      closer ? `${CYCLE_KEY} Here ${roots[0].title} waits for ${nameOf(closer)}.` : key,
      roots.length && loose.length ? "Those with no arrow have no traced connection that leads to the root." : "",
    ];

    Object.assign(this, { finding: findings[tree.finding], closer, top: closer ? 26 : 2 });
    this.tops = [{ followers: roots, shown: ROOTS_SHOWN }, { followers: loose, shown: roots.length ? 0 : ROOTS_SHOWN }];
    this.svg = shape("svg", { class: `graph ${this.finding.level}`, role: "group", "aria-label": kind.title });
    this.card = element("div", "card", element("div", "tools", element("h2", "", kind.title), element("span", "quiet", this.finding.rule)),
      element("div", "scroller", this.svg), element("p", "quiet", notes.join(" ").trim()));
    this.draw();
  }

  /* Those of `node`'s followers that are shown, and a group for the rest. */
  shownFollowers(node, depth) {
    const shown = node.shown === undefined ? FOLLOWERS_SHOWN[depth] || 0 : node.shown;
    const rest = node.followers.slice(shown), size = rest.reduce((sum, follower) => sum + follower.size, 0);
    const open = () => {
      node.shown = shown + FOLLOWERS_ADDED;
      openChain(rest[0], CHAIN_ADDED - 1);
      this.draw();
      this.boxes.get(rest[0]).focus();
    };
    const group = { title: `${count(size)} more ${memberWord[1]}`, state: "click to open", followers: [], open };

    return size > 1 ? [...node.followers.slice(0, shown), group] : node.followers;
  }

  /* A node is level with its first follower. Returns the next free row. */
  place(node, depth, row, placed) {
    const own = { node, x: 2 + depth * NODE.column, y: this.top + row * NODE.row };
    let next = row;

    placed.push(own);
    for (const follower of this.shownFollowers(node, depth)) {
      const at = placed.length;
      next = this.place(follower, depth + 1, next, placed);
      placed[at].target = own;
    }
    return Math.max(next, row + 1);
  }

  box({ node, x, y }) {
    const cut = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
    const mark = node.isUnseen ? "Suspect: " : node.isRoot && !this.closer ? "Root: " : "";
    const look = node.isUnseen ? "root unseen" : node.isRoot || node.isInCycle ? "root" : node.open ? "group" : "node";
    const made = shape("g", { class: look, transform: `translate(${x} ${y})` },
      shape("title", {}, `${node.title}: ${node.state}`), shape("rect", { width: NODE.width, height: NODE.height, rx: 6 }),
      shape("text", { x: 10, y: 18 }, cut(mark + node.title, 23)), shape("text", { x: 10, y: 35, class: "quiet" }, cut(node.state, 27)));
    const act = node.open || (node.process && (() => panel.show(describeProcess(node.process), made.getBoundingClientRect().bottom)));

    if (!act) return made;
    made.setAttribute("role", "button");
    onActivation(made, act);
    return made;
  }

  arrow({ node, x, y, target }) {
    const [from, to, tip] = [y + NODE.height / 2, target.y + NODE.height / 2, target.x + NODE.width + 2];
    return [
      shape("path", { class: node.weight ? "proven" : "", d: `M${x} ${from}H${tip + 34}V${to}H${tip + 8}` }),
      shape("path", { class: "head", d: `M${tip} ${to}l11 -6v12z` }),
    ];
  }

  /* From the first of a cycle, over the top row, to the last or to the group that holds it. */
  closingArrow(placed) {
    const last = placed.find(({ node, y }) => y === this.top && (node.process === this.closer || node.open));
    if (!last) return [];

    const [from, to] = [placed[0], last].map(({ x }) => x + NODE.width / 2), tip = this.top - 2;
    return [
      shape("path", { d: `M${from} ${this.top}V2H${to}V${tip - 8}` }),
      shape("path", { class: "head", d: `M${to} ${tip}l-6 -11h12z` }),
    ];
  }

  draw() {
    const placed = [];
    const rows = this.tops.flatMap((top) => this.shownFollowers(top)).reduce((row, node) => this.place(node, 0, row, placed), 0);
    const width = Math.max(...placed.map(({ x }) => x)) + NODE.width + 2, height = this.top + rows * NODE.row;

    for (const [name, value] of Object.entries({ width, height, viewBox: `0 0 ${width} ${height}` })) this.svg.setAttribute(name, value);
    this.boxes = new Map(placed.map((each) => [each.node, this.box(each)]));
    this.svg.replaceChildren(...placed.filter(({ target }) => target).flatMap((each) => this.arrow(each)),
      ...(this.closer ? this.closingArrow(placed) : []), ...this.boxes.values());
  }
}

function showWaitGraphs() {
  const leftOut = data.job.treeCount - data.job.trees.length;

  for (const graph of data.job.trees.map((tree) => new WaitGraph(tree))) {
    byId("waits").append(graph.card);
    graph.finding.ways.push({ label: "Graph", kind: "cause", go: () => reveal(graph.card) });
  }
  if (leftOut) byId("waits").append(element("p", "quiet", `There is no room for ${counted(leftOut, "more graph")}.`));
}
