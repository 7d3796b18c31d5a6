families.ensemble = ({ members, shares }) => {
  const scorers = members.map(scorer);
  return (x) => {
    const byMember = scorers.map((score) => score(x));
    return model.classes.map((_, n) => dot(byMember.map((scores) => scores[n]), shares));
  };
};
