// A tree's diagram and outline. The fragment around this script gives it `tree`.
const root = document.currentScript.parentElement;
const [outline, list, rows, printed, diagram, canvas, tip, rule] = [
  ".wt-outline", ".wt-list", ".wt-rows", ".wt-printed", ".wt-diagram", "canvas", ".wt-tip", ".wt-rule",
].map(selector => root.querySelector(selector));
const ROW = 24, WINDOW = 60, WIDEST_INDENT = 18, NARROWEST_INDENT = 4, MARKER = 15;
const BAND = 16, TALLEST_CANVAS = 8000, MOST_PRINTED_TESTS = 1000, PRINTED_INDENTS = 200;
const pen = canvas.getContext("2d");
const activeId = `wt-active-${document.querySelectorAll(".wt").length}`;

// Nodes come level by level, so each test's branches are the next two nodes without a parent.
const nodes = tree.column.map((column, number) => {
  const pairs = tree.cases[number], counts = new Map();
  for (let at = 0; at < pairs.length; at += 2) counts.set(pairs[at], pairs[at + 1]);
  const cases = [...counts.values()].reduce((sum, count) => sum + count, 0), label = tree.label[number];
  const own = counts.get(label) ?? 0, value = tree.value[number], exact = tree.exact[number] ?? value;
  return { column, value, exact, counts, cases, label, own, children: [], depth: 0, left: 0, leaves: 1 };
});
const top = nodes[0], tests = nodes.filter(node => node.column >= 0);
tests.forEach((parent, place) => {
  const [passing, failing] = parent.children = nodes.slice(2 * place + 1, 2 * place + 3);
  const signs = tree.categorical[parent.column] ? "=≠" : "≤>", depth = parent.depth + 1;
  Object.assign(passing, { parent, depth, sign: signs[0], left: parent.left });
  Object.assign(failing, { parent, depth, sign: signs[1], left: parent.left + passing.cases });
});
for (const node of [...tests].reverse()) node.leaves = node.children[0].leaves + node.children[1].leaves;
// A branch never has more cases than its parent, so the largest tests hang together.
const bySize = [...tests].sort((a, b) => b.cases - a.cases);
const levels = nodes.at(-1).depth + 1, band = Math.min(levels > 8 ? BAND : 22, TALLEST_CANVAS / levels);
let shown = [], indent = WIDEST_INDENT, selected = top, pointed = null, background = null;

// Words

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }), number = value => numbers.format(value);
const percent = (part, whole) => part > 0 && part / whole < 0.001 ? "<0.1%" : `${(100 * part / (whole || 1)).toFixed(1)}%`;
const condition = ({ parent, sign }, digits = "value") =>
  parent ? `${tree.columns[parent.column]} ${sign} ${parent[digits]}` : "All cases";
const classCounts = node =>
  [...node.counts].sort((a, b) => b[1] - a[1]).map(([label, count]) => `${tree.classes[label]} ${number(count)}`);

function element(tag, className, ...content) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...content);
  return made;
}

function className(label) {
  const dot = element("i", "wt-dot");
  dot.style.background = tree.colours[label];
  return Object.assign(element("span", "", dot, tree.classes[label]), { title: tree.classes[label] });
}

function pathTo(node) {
  const path = [];
  for (let step = node; step; step = step.parent) path.push(step);
  return path.reverse();
}

// A later threshold on the same side of an input, or a category that it equals, says all.
function ruleOf(node) {
  const said = new Set(), path = [];
  for (let step = node; step.parent; step = step.parent) {
    const { column } = step.parent, key = column + step.sign;
    if (step.sign === "≠" ? !said.has(`${column}=`) : !said.has(key)) path.push(condition(step));
    said.add(key);
  }
  return [`${path.reverse().join(" and ") || "All cases"}: `, element("b", "", classCounts(node).join(", "))];
}

// The outline

function unfolded(isOpen) {
  const visible = [];
  for (const waiting = [top]; waiting.length;) {
    visible.push(waiting.pop());
    if (isOpen(visible.at(-1))) waiting.push(...[...visible.at(-1).children].reverse());
  }
  return visible;
}

function mix(node) {
  let end = 0;
  const stops = [...node.counts].map(([label, count]) => `${tree.colours[label]} 0 ${end += 100 * count / node.cases}%`);
  const bar = element("span", "wt-mix");
  bar.style.background = `linear-gradient(90deg, ${stops})`;
  return bar;
}

function row(node, isOpen, step) {
  const test = Object.assign(element("span", "wt-test", condition(node)), { title: condition(node, "exact") });
  if (node.leaves > 1 && !isOpen) test.append(element("small", "", `${number(node.leaves)} leaves`));
  const guide = `transparent 0 ${0.4 * step}px, #dde2e6 0 ${0.4 * step + 1}px, transparent 0 ${step}px`;
  test.style.paddingLeft = `${node.depth * step}px`;
  test.style.backgroundImage = `repeating-linear-gradient(90deg, ${guide})`;
  test.style.backgroundSize = `${node.depth * step}px 100%`;
  const figures = [number(node.cases), percent(node.own, top.counts.get(node.label)), percent(node.own, node.cases)];
  const made = element("div", "wt-row", test, mix(node), className(node.label), ...figures.map(text => element("span", "", text)));
  if (node.leaves > 1) made.ariaExpanded = Boolean(isOpen);
  return made;
}

// Only the rows near the view exist, so 20,000 open branches cost no more than 60.
function drawRows() {
  const first = Math.max(0, Math.floor(list.scrollTop / ROW) - WINDOW / 3), path = new Set(pathTo(selected));
  rows.style.paddingTop = `${first * ROW}px`;
  rows.replaceChildren(...shown.slice(first, first + WINDOW).map(node => {
    const made = row(node, node.open, indent);
    Object.assign(made, { role: "treeitem", ariaLevel: node.depth + 1, ariaSelected: node === selected });
    if (node === selected) made.id = activeId;
    made.classList.toggle("wt-on-path", path.has(node));
    made.onclick = () => toggle(node);
    return made;
  }));
}

// The indents shrink until every test's text has room. If it still has none, the outline scrolls sideways.
function fitOutline() {
  pen.font = `600 13px ${getComputedStyle(root).fontFamily}`;
  const widthOf = text => Math.ceil(pen.measureText(text).width);
  const widestClass = tree.classes.reduce((most, name) => Math.max(most, widthOf(name)), 30);
  root.style.setProperty("--wt-class", `${Math.min(widestClass + 16, 150)}px`);
  root.style.setProperty("--wt-least", "600px");
  const head = root.querySelector(".wt-head"), others = head.offsetWidth - head.firstElementChild.offsetWidth;
  const folded = widthOf(`${number(top.leaves)} leaves`);
  const textWidth = node => MARKER + (node.width ??= widthOf(condition(node))) + (node.leaves > 1 && !node.open ? folded : 0);
  const room = outline.clientWidth - others;
  const fitting = shown.reduce((least, node) => Math.min(least, (room - textWidth(node)) / (node.depth || 1)), WIDEST_INDENT);
  indent = Math.max(NARROWEST_INDENT, Math.floor(fitting));
  const needed = shown.reduce((most, node) => Math.max(most, node.depth * indent + textWidth(node)), 0);
  root.style.setProperty("--wt-least", `${needed + others}px`);
}

// Paper cannot be opened or scrolled, so it gets every branch.
function drawPrinted() {
  const open = new Set(bySize.slice(0, MOST_PRINTED_TESTS)), every = unfolded(node => open.has(node));
  const step = Math.min(12, PRINTED_INDENTS / every.reduce((most, { depth }) => Math.max(most, depth), 1));
  printed.replaceChildren(...every.map(node => row(node, open.has(node), step)));
  if (open.size < tests.length) {
    const cut = `These are the ${number(open.size)} largest of ${number(tests.length)} tests. export --format rules writes them all.`;
    printed.prepend(element("p", "wt-note", cut));
  }
}

// The diagram

function box(node) {
  const scale = canvas.clientWidth / top.cases;
  return [node.left * scale, node.depth * band, node.cases * scale];
}

function isDark(colour) {
  const [red, green, blue] = [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
  return 0.299 * red + 0.587 * green + 0.114 * blue < 140;
}

// As much of a branch's test as its box holds.
function fittingText(node, room) {
  if (room < 24 || band < BAND) return "";
  const whole = condition(node), excess = pen.measureText(whole).width / room;
  if (excess <= 1) return whole;
  const cut = Math.floor(whole.length / excess) - 2;
  return cut >= 5 ? `${whole.slice(0, cut)}…` : "";
}

function drawNode(node) {
  const [x, y, wide] = box(node), gap = band > 6 ? 1 : 0, colour = tree.colours[node.label], isLeaf = node.leaves === 1;
  pen.fillStyle = colour;
  pen.globalAlpha = isLeaf ? 1 : 0.1 + 0.3 * (node.own / node.cases) ** 3;
  pen.fillRect(x, y, wide > 4 ? wide - gap : wide, band - gap);
  Object.assign(pen, { fillStyle: isLeaf && isDark(colour) ? "#fff" : "#111", globalAlpha: 1 });
  const text = fittingText(node, wide - 8);
  if (text) pen.fillText(text, x + 4, y + band / 2, wide - 8);
}

// A path has one branch on each level, so a label that its box cannot hold has room beside it.
function drawStep(node) {
  const [x, y, wide] = box(node);
  pen.clearRect(x, y, wide, band);
  drawNode(node);
  pen.strokeRect(x + 0.5, y + 0.5, Math.max(wide - 1, 1), band - 1);
  const text = condition(node) + (node.leaves === 1 ? ` → ${tree.classes[node.label]}` : "");
  if (band < BAND || fittingText(node, wide - 8) === text) return;
  const long = pen.measureText(text).width + 8, fitsRight = x + wide + long <= canvas.clientWidth;
  const start = long <= wide ? x + 1 : fitsRight ? x + wide + 1 : Math.max(0, x - long - 1);
  pen.fillStyle = "#fff";
  pen.fillRect(start, y + 1, long, band - 2);
  pen.fillStyle = "#111";
  pen.fillText(text, start + 4, y + band / 2);
}

// The nodes are drawn once for each width, so that pointing stays quick in a large tree.
function drawBackground() {
  const sharpness = Math.max(devicePixelRatio, 2);
  Object.assign(canvas, { width: canvas.clientWidth * sharpness, height: levels * band * sharpness });
  pen.scale(sharpness, sharpness);
  Object.assign(pen, { font: "11px sans-serif", textBaseline: "middle" });
  nodes.forEach(drawNode);
  background = Object.assign(document.createElement("canvas"), { width: canvas.width, height: canvas.height });
  if (canvas.width) background.getContext("2d").drawImage(canvas, 0, 0);
}

function drawDiagram() {
  if (!background?.width) return;
  const end = pointed ?? selected, area = [0, 0, canvas.clientWidth, levels * band];
  pen.clearRect(...area);
  Object.assign(pen, { font: "11px sans-serif", globalAlpha: end === top ? 1 : 0.4 });
  pen.drawImage(background, ...area);
  if (end !== top) pathTo(end).forEach(drawStep);
}

// Below a leaf, that leaf.
function nodeAt({ offsetX, offsetY }) {
  const at = offsetX / canvas.clientWidth * top.cases;
  let node = top;
  while (node.leaves > 1 && (node.depth + 1) * band <= offsetY) node = node.children[+(at >= node.children[1].left)];
  return node;
}

function point(node, event) {
  if (node !== pointed) {
    pointed = node;
    drawDiagram();
  }
  tip.hidden = !node;
  if (!node) return;
  const size = node.leaves > 1 ? `${number(node.leaves)} leaves` : "a leaf";
  tip.replaceChildren(
    element("div", "", element("b", "", condition(node, "exact"))),
    element("div", "", className(node.label), `, ${percent(node.own, node.cases)} of ${number(node.cases)} cases; ${size}`),
  );
  const { left, top: above, width } = root.getBoundingClientRect();
  tip.style.left = `${Math.max(0, Math.min(event.clientX - left + 12, width - tip.offsetWidth))}px`;
  tip.style.top = `${event.clientY - above + 22}px`;
}

// Choosing

function reveal(scrolled, y, tall) {
  const nearest = Math.min(y, Math.max(scrolled.scrollTop, y + tall - scrolled.clientHeight));
  scrolled.scrollTop = Math.abs(nearest - scrolled.scrollTop) > tall ? y - 4 * tall : nearest;
}

function select(node) {
  selected = node;
  for (let above = node.parent; above; above = above.parent) above.open = true;
  shown = unfolded(own => own.open);
  Object.assign(rows.style, { height: `${shown.length * ROW}px`, paddingTop: 0 });
  rows.replaceChildren();
  reveal(list, shown.indexOf(node) * ROW, ROW);
  if (!pointed) reveal(diagram, node.depth * band, band);
  rule.replaceChildren(...ruleOf(node));
  fitOutline();
  drawRows();
  drawDiagram();
}

function toggle(node) {
  node.open = node.leaves > 1 && !node.open;
  select(node);
}

function openLargest(count) {
  bySize.forEach((node, place) => { node.open = place < count; });
  select(top);
}

// The keys of a tree view in the ARIA Authoring Practices.
const moveBy = steps => select(shown[Math.max(0, Math.min(shown.indexOf(selected) + steps, shown.length - 1))]);
const KEYS = {
  ArrowUp: () => moveBy(-1),
  ArrowDown: () => moveBy(1),
  PageUp: () => moveBy(-Math.floor(list.clientHeight / ROW)),
  PageDown: () => moveBy(Math.floor(list.clientHeight / ROW)),
  Home: () => moveBy(-Infinity),
  End: () => moveBy(Infinity),
  ArrowRight: () => selected.open ? moveBy(1) : toggle(selected),
  ArrowLeft: () => selected.open ? toggle(selected) : select(selected.parent ?? top),
  Enter: () => toggle(selected),
  " ": () => toggle(selected),
};

list.onkeydown = event => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  point(null);
  KEYS[event.key]();
};
list.onscroll = drawRows;
list.setAttribute("aria-activedescendant", activeId);
canvas.onpointermove = event => point(nodeAt(event), event);
canvas.onpointerleave = () => point(null);
canvas.onclick = event => {
  select(nodeAt(event));
  list.focus({ preventScroll: true });
};
for (const button of root.querySelectorAll("button")) button.onclick = () => openLargest(+button.dataset.tests);
addEventListener("beforeprint", drawPrinted);
addEventListener("afterprint", () => printed.replaceChildren());
root.querySelector(".wt-legend").append(...tree.classes.map((_, label) => className(label)));
canvas.style.height = `${levels * band}px`;
new ResizeObserver(() => {
  drawBackground();
  drawDiagram();
  fitOutline();
  drawRows();
}).observe(canvas);
root.querySelector("button").click();
