// A classifier with a transform of its own, whose scores are put on a common scale.
families.adapted = ({ classifier, transform: steps, power, floor }) => {
  const score = scorer(classifier);
  return (x) => {
    const scores = score(steps ? transform(steps, x) : x);
    return softmax(scores.map((value) => power * Math.log(value + floor)));
  };
};
