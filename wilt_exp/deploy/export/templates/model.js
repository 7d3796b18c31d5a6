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

function transform(values) {
  const { log, floor, ceiling, fill, centre, scale, axes, dense } = model.transform;
  let numbers = values.filter((_, n) => !model.inputs[n].categories);
  const codes = values.filter((_, n) => model.inputs[n].categories);
  if (log) numbers = numbers.map((v) => Math.sign(v) * Math.log1p(Math.abs(v)));
  if (floor) numbers = numbers.map((v, n) => Math.min(Math.max(v, floor[n]), ceiling[n]));
  if (fill) numbers = numbers.map((v, n) => (Number.isNaN(v) ? fill[n] : v));
  if (centre) numbers = numbers.map((v, n) => (v - centre[n]) / scale[n]);
  if (axes) numbers = axes.map((axis) => dot(numbers, axis));
  if (dense) {
    const flags = (input, n) => (input.categories ?? []).map((_, code) => +(values[n] === code));
    return numbers.concat(model.inputs.flatMap(flags));
  }
  if (axes) return numbers.concat(codes);
  let next = 0;
  return values.map((value, n) => (model.inputs[n].categories ? value : numbers[next++]));
}

const members = model.members.map((member) => families[member.kind](member));

// Takes the inputs in order, as numbers and category codes, with NaN for a missing value.
function classify(values) {
  const x = transform(values);
  const byMember = members.map((score) => score(x));
  const scores = model.classes.map((_, n) => sum(byMember.map((each) => each[n])) / members.length);
  if (scores.length > 2) return { scores, best: scores.indexOf(Math.max(...scores)) };
  const { adjusts, floor, slope, intercept, threshold } = model.decision;
  let positive = scores[1];
  if (adjusts) {
    positive = Math.min(Math.max(positive, floor), 1 - floor);
    positive = sigmoid(slope * Math.log(positive / (1 - positive)) + intercept);
  }
  return { scores: [1 - positive, positive], best: +(positive >= threshold) };
}
