// Reading names and cells as `wilt-exp predict` does.
const { reading } = model;
const BOOLEANS = new Map([["false", "0"], ["true", "1"]]);
const [POINT, COMMA] = [reading.patterns.point, reading.patterns.comma].map((p) => new RegExp(p));

function casedKey(label) {
  const spaced = label.replace(/^'(?=[=+@-])/, "").normalize("NFKC").trim().replace(/\s+/g, " ");
  return spaced.replace(/^(-?\d+)[.,]0$/, "$1");
}

// By way of capitals, so that ß equals ss.
const folded = (text) => casedKey(text).toUpperCase().toLowerCase();
const nameKey = (name) => folded(name.replaceAll("_", " "));

function labelKey(label) {
  const key = folded(label).replace(/(?<=[\p{L}\p{N}_])\.$/u, "");
  return BOOLEANS.get(key) ?? key;
}

// A cell as { value }, with `outside` where training never saw its like, or with `invalid`.
function readCell(place, cell) {
  const text = Number.isNaN(cell) ? "" : String(cell ?? "").trim();
  const { categories } = model.inputs[place];
  return categories ? readCategory(text, categories) : readNumber(text, place);
}

function readCategory(text, categories) {
  if (categories.includes(text)) return { value: categories.indexOf(text) };
  if (text === "" || reading.missing_labels.includes(text)) return { value: NaN };
  for (const key of [casedKey, labelKey]) {
    const alike = categories.filter((category) => key(category) === key(text));
    if (alike.length === 1) return { value: categories.indexOf(alike[0]) };
  }
  return { value: NaN, outside: true };
}

function readNumber(cell, place) {
  if (/^(nan)?$/i.test(cell) || reading.missing_words.includes(cell)) return { value: NaN };
  const { low, high } = model.inputs[place];
  const isFlag = [low, high].every((end) => end === 0 || end === 1);
  const text = (isFlag && BOOLEANS.get(cell.toLowerCase())) || cell;
  const [point, comma] = [POINT.test(text), COMMA.test(text)];
  if (!point && !comma) return { invalid: "Not a number" };
  if (point && comma && text.includes(",")) return { invalid: "Use a point, or no comma" };
  const plain = point ? text.replaceAll(",", "") : text.replaceAll(".", "").replace(",", ".");
  const value = Number(plain.replace(/[\s'’]/g, "").replace("−", "-"));
  if (reading.missing_codes.includes(value) || isFill(value, place)) return { value: NaN };
  if (Math.abs(value) > reading.largest) return { invalid: "Too large" };
  return { value, outside: low !== null && (value < low || value > high) };
}

function isFill(value, place) {
  const [below, above] = reading.fill_limits[place];
  const huge = Number.isFinite(value) && Math.abs(value) >= reading.huge;
  return (huge || reading.fill_codes.includes(value)) && (value < below || value > above);
}

function listing(inputs, most = reading.listed_inputs) {
  const more = inputs.length > most ? ` and ${(inputs.length - most).toLocaleString("en")} more` : "";
  return inputs.slice(0, most).map(({ name }) => name).join(", ") + more;
}

// For scripts: takes an object with a value for each input's name.
function predict(row) {
  const cells = model.inputs.map(({ name }, place) => {
    const alike = (key) => nameKey(key) === nameKey(name);
    const key = Object.hasOwn(row, name) ? name : Object.keys(row).find(alike);
    if (key === undefined) throw new Error(`The row lacks ${name}.`);
    const cell = readCell(place, row[key]);
    if (cell.invalid) throw new Error(`${name}: ${cell.invalid}.`);
    return cell;
  });
  const values = cells.map(({ value }) => value);
  const result = values.every(Number.isNaN) ? null : classify(values);
  const scores = model.classes.map((label, n) => [`score_${label}`, result && result.scores[n]]);
  return {
    predicted: result && model.classes[result.best],
    ...Object.fromEntries(scores),
    outside_range: listing(model.inputs.filter((_, n) => cells[n].outside)),
    missing_inputs: listing(model.inputs.filter((_, n) => Number.isNaN(values[n]))),
  };
}
