"""Many trees whose leaves vote for classes: a forest, or the rounds of boosting."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Ints, Json
from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.classifier import Classifier, State
from wilt_exp.models.network import scores_of
from wilt_exp.models.tree.fitted import LEAF

if TYPE_CHECKING:
    from wilt_exp.models.tree.voting import Voters

_ARRAYS = {
    "roots": np.int32,
    "column": np.int32,
    "value": np.float32,
    "missing_passes": np.bool_,
    "child": np.int32,
    "vote_counts": np.uint16,
    "vote_classes": np.uint16,
    "vote_values": np.float64,
    "categorical": np.bool_,
    "baseline": np.float64,
    "out_of_bag_errors": np.float64,
}


@dataclass(frozen=True, eq=False, kw_only=True)
class TreeEnsemble(Classifier):
    """With v = x[column[n]] rounded to float32, a row passes the test of node n if v <= value[n],
    or, where the column is categorical, if v == value[n]. If v is NaN, missing_passes[n] decides.
    It then goes to node child[n], and otherwise to child[n] + 1.

    A row's totals by class are `baseline` plus the votes of the leaf that it reaches in each tree.
    Its scores are each total's share of their sum, or their softmax.
    """

    link: Literal["share", "softmax"]
    roots: Ints
    """(trees,) rising from 0. A tree's nodes lie from its root up to the next one."""
    column: Ints
    """(nodes,) the column that is tested, or LEAF."""
    value: Floats
    """(nodes,) a finite threshold or a category code; 0 at a leaf."""
    missing_passes: Bools
    child: Ints
    """(nodes,) always above the node's own number; 0 at a leaf."""
    vote_counts: Ints
    """(nodes,) how many votes a leaf has; 0 at a test."""
    vote_classes: Ints
    vote_values: Floats
    """Both (votes,), in the order of the nodes."""
    categorical: Bools
    """(columns,)"""
    baseline: Floats
    """(classes,)"""
    out_of_bag_errors: Floats = field(default_factory=lambda: np.empty(0))
    """Of a bagged forest: (trees,) the error of the trees up to each one."""

    def __post_init__(self) -> None:
        for name, dtype in _ARRAYS.items():
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), dtype))

    @cached_property
    def is_leaf(self) -> Bools:
        return self.column == LEAF

    @cached_property
    def vote_starts(self) -> Ints:
        """(nodes + 1,) where each node's votes begin."""
        return np.concatenate([[0], np.cumsum(self.vote_counts, dtype=np.int64)])

    def scores(self, x: Floats) -> Floats:
        return self._linked(self._totals(x, stops_early=False))

    def classify(self, x: Floats) -> Ints:
        return Decision().classify(self._linked(self._totals(x, stops_early=True)))

    def voters(self, x: Floats) -> "Voters":
        """The trees as the kernels take them, for rows such as these."""
        from wilt_exp.models.tree.voting import voters_of

        if x.shape[1] != len(self.categorical):
            raise UserError(
                f"The model is damaged: its trees take {len(self.categorical)} columns but are "
                f"given {x.shape[1]}. Run the experiment's command again to rebuild it."
            )
        gaps = bool(np.isnan(x.min(initial=0)))
        if gaps not in self._voters:
            self._voters[gaps] = voters_of(self, gaps=gaps)
        return self._voters[gaps]

    @cached_property
    def _voters(self) -> "dict[bool, Voters]":
        return {}

    def _totals(self, x: Floats, *, stops_early: bool) -> Floats:
        from wilt_exp.models.tree.kernels import float32_input
        from wilt_exp.models.tree.voting import add_votes

        x, totals = float32_input(x), np.tile(self.baseline, (len(x), 1))
        add_votes(self.voters(x), x, totals, stops_early)
        return totals

    def _linked(self, totals: Floats) -> Floats:
        if self.link == "softmax":
            return scores_of(totals)
        return totals / np.einsum("rc->r", totals)[:, None]

    def size(self) -> dict[str, int]:
        return {"trees": len(self.roots), "leaves": int(self.is_leaf.sum())}

    def state(self) -> State:
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        return State("tree_ensemble", {"link": self.link}, arrays)

    @classmethod
    def from_state(cls, state: State, *, trust_code: bool) -> Self:
        arrays: Json = {name: state.arrays[name] for name in _ARRAYS}
        trees = cls(link=state.spec["link"], **arrays)
        if not (trees._has_matching_shapes() and trees._has_sound_nodes()):
            raise ValueError("its nodes do not form trees")
        return trees

    def _has_matching_shapes(self) -> bool:
        by_node = (self.value, self.missing_passes, self.child, self.vote_counts)
        return (
            all(getattr(self, name).ndim == 1 for name in _ARRAYS)
            and all(len(array) == len(self.column) for array in by_node)
            and len(self.vote_classes) == len(self.vote_values) == self.vote_starts[-1]
            and len(self.categorical) > 0
        )

    def _has_sound_nodes(self) -> bool:
        """The kernels check no index, and would follow a cycle for ever."""
        tests, nodes = np.flatnonzero(~self.is_leaf), len(self.column)
        return bool(
            np.all(np.diff(self.roots, prepend=-1, append=nodes) > 0)
            and np.all((self.child[tests] > tests) & (self.child[tests] < nodes - 1))
            and np.all((self.column >= LEAF) & (self.column < len(self.categorical)))
            and np.all(self.vote_classes < len(self.baseline))
            and np.isfinite(self.value).all()
        )


CLASSIFIER = TreeEnsemble
