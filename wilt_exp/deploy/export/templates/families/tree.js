// Nodes are numbered level by level. A row that lacks a tested value takes both branches.
families.tree = (tree) => {
  let tests = 0;
  const firstChild = tree.column.map((column) => (column < 0 ? 0 : 2 * tests++ + 1));
  const weights = tree.cases.map(sum);
  const passes = (node, value) => {
    const limit = tree.value[node];
    if (tree.categorical[tree.column[node]]) return value === limit;
    return value <= limit + model.slack * (1 + Math.abs(limit));
  };
  return (x) => {
    const scores = model.classes.map(() => 0);
    const pending = [[0, 1]];
    while (pending.length) {
      const [node, share] = pending.pop();
      const child = firstChild[node];
      const value = x[tree.column[node]];
      if (!child) {
        tree.cases[node].forEach((cases, n) => (scores[n] += share * (cases / weights[node])));
      } else if (Number.isNaN(value)) {
        const passing = weights[child] / weights[node];
        pending.push([child, share * passing], [child + 1, share * (1 - passing)]);
      } else {
        pending.push([passes(node, value) ? child : child + 1, share]);
      }
    }
    return scores;
  };
};
