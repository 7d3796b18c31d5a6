families.kernel_machine = ({ gamma, vectors, counts, weights, biases, offsets }) => {
  const labels = counts.flatMap((count, label) => Array(count).fill(label));
  return (x) => {
    const margins = biases.map((row) => [...row]);
    vectors.forEach((vector, n) => {
      let distance = 0;
      for (let column = 0; column < x.length; column++) distance += (x[column] - vector[column]) ** 2;
      const kernel = Math.exp(-gamma * distance);
      weights[n].forEach((weight, rival) => {
        margins[labels[n]][rival] += weight * kernel;
        margins[rival][labels[n]] -= weight * kernel;
      });
    });
    return softmax(margins.map((row, label) => offsets[label] + Math.min(...row)));
  };
};
