// What all charts share: elements, text that fits, ticks, and the tooltip.
const FONT = "Inter, system-ui, sans-serif";
const [INK, SOFT, GRID] = ["#1d2733", "#5d6b7a", "#e8ecf0"];
const LINE = 15;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  for (const child of children.flat()) if (child != null) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function button(text, action, attributes = {}) {
  const element = html("button", { type: "button", ...attributes }, text);
  element.addEventListener("click", action);
  return element;
}

const picture = (width, height, ...children) =>
  svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT, "font-size": 12, fill: INK }, ...children);

// A chart's texts are escaped for Plotly.
const unescaped = (text) => String(text ?? "").replace(/&(lt|gt|amp);/g, (_, name) => ({ lt: "<", gt: ">", amp: "&" })[name]);
const indices = (length) => Array.from({ length }, (_, n) => n);
const largest = (values) => values.reduce((a, b) => (b > a ? b : a), -Infinity);
const least = (values) => values.reduce((a, b) => (b < a ? b : a), Infinity);
const clamped = (value, low, high) => Math.min(high, Math.max(low, value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function readable(value, digits = 4) {
  if (typeof value !== "number") return String(value);
  if (Number.isInteger(value) && Math.abs(value) < 1e15) return String(value);
  const rounded = Number(value.toPrecision(digits));
  return rounded && Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

function quantile(sorted, share) {
  const place = share * (sorted.length - 1);
  const [below, above] = [sorted[Math.floor(place)], sorted[Math.ceil(place)]];
  return below + (above - below) * (place % 1);
}

const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: `12px ${FONT}` });
const widthOf = (text) => ruler.measureText(text).width;

// Lines of at most this width, broken after spaces and punctuation where it can be. Nothing is left out.
function wrapped(text, width) {
  const lines = [""];
  for (const word of text.split(/(?<=[\s,_/=])|(?<=\D[.-])/))
    for (const piece of widthOf(word) > width ? [...word] : [word]) {
      if (lines.at(-1) && widthOf((lines.at(-1) + piece).trimEnd()) > width) lines.push("");
      lines[lines.length - 1] += piece;
    }
  return lines;
}

// `y` is the middle of the first line.
const written = (lines, x, y, anchor, attributes = {}) =>
  svg("text", { "text-anchor": anchor, ...attributes }, lines.map((line, n) => svg("tspan", { x, y: y + 4 + n * LINE }, line)));

// Multiples of 1, 2 or 5 times a power of ten.
function roundSteps(low, high, count, leastStep = 0) {
  const rough = Math.max((high - low) / count, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((own) => own >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  return indices(Math.floor(high / step + 1e-9) - first + 1).map((n) => Number(((first + n) * step).toPrecision(12)));
}

// Through points in pixels. A NaN leaves a gap.
function pathThrough(xs, ys) {
  let [path, command] = ["", "M"];
  xs.forEach((x, n) => {
    const isKnown = Number.isFinite(x + ys[n]);
    if (isKnown) path += `${command}${x.toFixed(1)} ${ys[n].toFixed(1)}`;
    command = isKnown ? "L" : "M";
  });
  return path;
}

const stroked = (d, stroke, width, attributes = {}) =>
  svg("path", { d, stroke, fill: "none", "stroke-width": width, "stroke-linejoin": "round", ...attributes });

// Where the pointer is, in the picture's own units.
function pointIn(drawn, event) {
  const box = drawn.getBoundingClientRect();
  const scale = drawn.viewBox.baseVal.width / box.width;
  return { x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale };
}

// Calls `moved` and at last `ended` with the point at which the drag began and the present one.
function onDrag(element, drawn, moved, ended) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button || down.pointerType === "touch") return;
    const [start, listening] = [pointIn(drawn, down), new AbortController()];
    const options = { signal: listening.signal };
    addEventListener("pointermove", (event) => moved(start, pointIn(drawn, event)), options);
    addEventListener("pointercancel", () => listening.abort(), options);
    addEventListener("pointerup", (event) => (listening.abort(), ended(start, pointIn(drawn, event))), options);
  });
}

const tooltip = document.body.appendChild(html("div", { class: "tooltip", role: "tooltip", hidden: "" }));
const hideTooltip = () => (tooltip.hidden = true);
addEventListener("scroll", hideTooltip, true);

function showTooltip({ clientX, clientY }, title, lines) {
  tooltip.replaceChildren(html("b", {}, title), ...lines.map((line) => html("div", {}, line)));
  tooltip.hidden = false;
  const beside = (at, size, room) => Math.max(0, at + size + 18 > room ? at - size - 14 : at + 14);
  const { clientWidth, clientHeight } = document.documentElement;
  const [x, y] = [beside(clientX, tooltip.offsetWidth, clientWidth), beside(clientY, tooltip.offsetHeight, clientHeight)];
  tooltip.style.translate = `${x}px ${y}px`;
}
