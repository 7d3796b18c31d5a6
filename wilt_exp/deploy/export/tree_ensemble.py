"""A tree ensemble in the compact form that the Python file and the page hold, and its limit."""

from itertools import pairwise

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.tree_ensemble import TreeEnsemble

MOST_VOTES = 1_000_000
"""A leaf has one for each class that it favours. This many take from 15 to 80 MB."""
_SMALLER = {
    "share": "lower model.trees or raise model.min_cases",
    "softmax": "lower model.leaves or trainer.max_epochs",
}


def check_votes(classifier: Classifier) -> None:
    ensembles = (own for own in classifier.walk() if isinstance(own, TreeEnsemble))
    if (votes := sum(len(own.vote_values) for own in ensembles)) > MOST_VOTES:
        smaller = "train a smaller model, such as model=deep"
        if isinstance(classifier, TreeEnsemble):
            smaller = _SMALLER[classifier.link]
        raise UserError(
            f"This model's leaves hold {votes:,} votes, and an export takes at most "
            f"{MOST_VOTES:,}. Use wilt-exp predict with the record, or {smaller}."
        )


def compact(trees: TreeEnsemble) -> Json:
    """In `nodes`, a test is [column, value, whether a missing value passes, steps to its first
    child]. A leaf is the place of its [class, vote] pairs in `votes`, which equal leaves share.
    """
    tests = np.flatnonzero(~trees.is_leaf)
    described = zip(
        trees.column[tests].tolist(),
        # The fewest digits that round to the same float32.
        trees.value[tests].astype(str).astype(float).tolist(),
        trees.missing_passes[tests].astype(int).tolist(),
        (trees.child[tests] - tests).tolist(),
        strict=True,
    )
    pairs = list(zip(trees.vote_classes.tolist(), trees.vote_values.tolist(), strict=True))
    spans = pairwise(trees.vote_starts.tolist())
    places: dict[tuple[tuple[int, float], ...], int] = {}
    nodes = [
        places.setdefault(tuple(pairs[start:end]), len(places)) if is_leaf else next(described)
        for is_leaf, (start, end) in zip(trees.is_leaf.tolist(), spans, strict=True)
    ]
    return {
        "kind": trees.state().kind,
        "link": trees.link,
        "baseline": trees.baseline.tolist(),
        "categorical": trees.categorical.tolist(),
        "roots": trees.roots.tolist(),
        "nodes": nodes,
        "votes": list(places),
    }
