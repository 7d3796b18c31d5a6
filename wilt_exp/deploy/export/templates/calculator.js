// The form.
const CURVE_POINTS = 41;
const CURVE_MILLISECONDS = 150;
const fields = [...document.querySelectorAll(".field")].map((box, place) => ({
  box,
  input: model.inputs[place],
  entry: box.querySelector(".entry"),
  slider: box.querySelector("[type=range]"),
  note: box.querySelector(".note"),
}));
const bars = [...document.querySelectorAll(".score")];
const byId = (id) => document.getElementById(id);
const names = (inputs) => listing(inputs, 3);
let pendingCurves;

// An input that had only whole numbers in training takes no others from its slider or its curve.
function along({ input: { low, high }, slider }, share) {
  const value = low + share * (high - low);
  return slider.step === "1" ? Math.round(value) : value;
}

function update() {
  const cells = fields.map(readField);
  const inputsWhere = (holds) => model.inputs.filter((_, n) => holds(cells[n]));
  const invalid = inputsWhere((cell) => cell.invalid);
  const missing = inputsWhere((cell) => Number.isNaN(cell.value));
  const blocked = invalid.length > 0 || missing.length === cells.length;
  clearTimeout(pendingCurves);
  document.body.classList.toggle("blocked", blocked);
  if (blocked) {
    byId("predicted").textContent = "–";
    byId("warning").textContent = invalid.length ? `Correct ${names(invalid)}.` : "Enter an input.";
    bars.forEach((bar) => showScore(bar, null, false));
    return;
  }
  const values = cells.map((cell) => cell.value);
  const { scores, best } = classify(values);
  const outside = inputsWhere((cell) => cell.outside);
  const warnings = [
    outside.length && `Outside the training range: ${names(outside)}. The scores may not hold there.`,
    missing.length && `Classified without ${names(missing)}.`,
  ];
  byId("predicted").textContent = model.classes[best];
  byId("warning").textContent = warnings.filter(Boolean).join(" ");
  bars.forEach((bar, n) => showScore(bar, scores[n], n === best));
  pendingCurves = setTimeout(drawCurves, 30, values, scores.length === 2 ? 1 : best, 0);
}

function readField({ box, input, entry, slider, note }, place) {
  const chosen = input.categories?.[entry.selectedIndex - 1];
  const cell = readCell(place, input.categories ? chosen : entry.value);
  const missing = Number.isNaN(cell.value);
  box.classList.toggle("outside", Boolean(cell.outside));
  box.classList.toggle("missing", missing);
  entry.setAttribute("aria-invalid", Boolean(cell.invalid));
  note.textContent = cell.invalid ?? (cell.outside ? "outside the training range" : "");
  if (slider && Number.isFinite(cell.value)) {
    slider.value = (slider.max * (cell.value - input.low)) / (input.high - input.low);
  }
  return cell;
}

function showScore(bar, score, wins) {
  bar.classList.toggle("wins", wins);
  bar.querySelector(".fill").style.width = `${100 * (score ?? 0)}%`;
  bar.querySelector("output").value = score === null ? "–" : score.toFixed(4);
  // Of many classes the likeliest come first; a few keep their places, which is calmer.
  if (bars.length > 8) bar.style.order = -Math.round(1e6 * (score ?? 0));
}

// Each curve is one class's score as that input alone moves. A large model draws them in turns.
function drawCurves(values, label, first) {
  const deadline = performance.now() + CURVE_MILLISECONDS;
  byId("followed").textContent = model.classes[label];
  for (let place = first; place < fields.length; place++) {
    if (performance.now() > deadline) {
      pendingCurves = setTimeout(drawCurves, 0, values, label, place);
      return;
    }
    const { box, slider } = fields[place];
    if (!slider) continue;
    const points = Array.from({ length: CURVE_POINTS }, (_, n) => {
      const share = n / (CURVE_POINTS - 1);
      const moved = values.map((value, other) => (other === place ? along(fields[place], share) : value));
      return `${share},${1 - classify(moved).scores[label]}`;
    }).join(" ");
    box.querySelector("polyline").setAttribute("points", points);
    box.querySelector("polygon").setAttribute("points", `0,1 ${points} 1,1`);
  }
}

function slide({ input, entry, slider }) {
  const decimals = Math.max(0, 2 - Math.floor(Math.log10(input.high - input.low)));
  const rounded = Number(along({ input, slider }, slider.value / slider.max).toFixed(Math.min(decimals, 100)));
  entry.value = Math.min(Math.max(rounded, input.low), input.high);
}

function fillIn(cells) {
  fields.forEach(({ input, entry }, place) => {
    if (input.categories) entry.selectedIndex = input.categories.indexOf(cells[place]) + 1;
    else entry.value = cells[place] ?? "";
  });
  update();
}

const showExample = () => fillIn(model.inputs.map(({ name }) => model.example.row[name]));
fields.forEach((field) => field.slider?.addEventListener("input", () => slide(field)));
byId("inputs").addEventListener("input", update);
byId("example").addEventListener("click", showExample);
byId("clear").addEventListener("click", () => fillIn([]));
showExample();
