const sum = (values) => values.reduce((total, value) => total + value, 0);
const sigmoid = (logit) => 0.5 + 0.5 * Math.tanh(0.5 * logit);

function dot(left, right) {
  let total = 0;
  for (let n = 0; n < left.length; n++) total += left[n] * right[n];
  return total;
}

function softmax(logits) {
  const highest = Math.max(...logits);
  const powers = logits.map((logit) => Math.exp(logit - highest));
  const total = sum(powers);
  return powers.map((power) => power / total);
}

// `categories` has their number for each column, or null where the column is numeric.
function transform({ categories, log, floor, ceiling, fill, centre, scale, axes, dense }, values) {
  const isNumeric = (_, n) => categories[n] === null;
  let numbers = values.filter(isNumeric);
  const codes = values.filter((value, n) => !isNumeric(value, n));
  if (log) numbers = numbers.map((v) => Math.sign(v) * Math.log1p(Math.abs(v)));
  if (floor) numbers = numbers.map((v, n) => Math.min(Math.max(v, floor[n]), ceiling[n]));
  if (fill) numbers = numbers.map((v, n) => (Number.isNaN(v) ? fill[n] : v));
  if (centre) numbers = numbers.map((v, n) => (v - centre[n]) / scale[n]);
  if (axes) numbers = axes.map((axis) => dot(numbers, axis));
  if (dense) {
    const flags = (value, n) => Array.from({ length: categories[n] }, (_, code) => +(value === code));
    return numbers.concat(values.flatMap(flags));
  }
  if (axes) return numbers.concat(codes);
  let next = 0;
  return values.map((value, n) => (isNumeric(value, n) ? numbers[next++] : value));
}

const scorer = (classifier) => families[classifier.kind](classifier);
const scoresOf = scorer(model.classifier);

// Takes the inputs in order, as numbers and category codes, with NaN for a missing value.
function classify(values) {
  const scores = scoresOf(transform(model.transform, values));
  if (scores.length > 2) return { scores, best: scores.indexOf(Math.max(...scores)) };
  const { adjusts, floor, slope, intercept, threshold } = model.decision;
  let positive = scores[1];
  if (adjusts) {
    positive = Math.min(Math.max(positive, floor), 1 - floor);
    positive = sigmoid(slope * Math.log(positive / (1 - positive)) + intercept);
  }
  return { scores: [1 - positive, positive], best: +(positive >= threshold) };
}
