families.maxlike = ({ means, whitening, offsets }) => {
  const axes = whitening.map((rows) => rows[0].map((_, axis) => rows.map((row) => row[axis])));
  const logit = (x, label) => {
    const centred = x.map((value, n) => value - means[label][n]);
    return offsets[label] - sum(axes[label].map((axis) => dot(centred, axis) ** 2)) / 2;
  };
  return (x) => softmax(offsets.map((_, label) => logit(x, label)));
};
