// A test is [column, value, whether a missing value passes, steps to its first child].
// A leaf is the place of its votes. Inputs and thresholds are compared as float32.
families.tree_ensemble = ({ link, baseline, categorical, roots, nodes, votes }) => {
  const passes = (x, [column, value, missingPasses]) => {
    if (Number.isNaN(x[column])) return missingPasses;
    return categorical[column] ? x[column] === value : x[column] <= Math.fround(value);
  };
  const leaf = (x, place) => {
    while (Array.isArray(nodes[place])) {
      place += nodes[place][3] + (passes(x, nodes[place]) ? 0 : 1);
    }
    return nodes[place];
  };
  return (x) => {
    const rounded = Float32Array.from(x);
    const totals = [...baseline];
    for (const root of roots) {
      for (const [label, vote] of votes[leaf(rounded, root)]) totals[label] += vote;
    }
    if (link === "softmax") return softmax(totals);
    const whole = sum(totals);
    return totals.map((total) => total / whole);
  };
};
