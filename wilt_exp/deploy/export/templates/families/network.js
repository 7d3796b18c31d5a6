families.network = (network) => {
  const activate = network.activation === "tanh" ? Math.tanh : (value) => Math.max(value, 0);
  const wave = (x, column, n) => Math.sin(x[column] * network.frequencies[n] + network.phases[n]);
  return (x) => {
    let values = x.concat((network.columns ?? []).map((column, n) => wave(x, column, n)));
    for (let layer = 0; layer < network.layers; layer++) {
      const incoming = layer ? values.map(activate) : values;
      const biases = network[`bias${layer}`];
      values = network[`weights${layer}`].map((row, n) => dot(row, incoming) + biases[n]);
    }
    return softmax(values.length > 1 ? values : [0, values[0]]);
  };
};
