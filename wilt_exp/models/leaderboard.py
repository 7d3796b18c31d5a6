"""How the members of a portfolio did on the rows that were held out from them."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Standing:
    name: str
    weight: float
    metrics: dict[str, float]
    """Accuracy, macro F1, log loss and Brier score. Empty if no rows could be held out."""
    seconds: float
    overrides: list[str]
    """They fit this member alone."""
    p: float | None = None
    """Of a readable member: the two-sided p of its difference in accuracy from the whole."""


@dataclass(frozen=True, kw_only=True)
class Leaderboard:
    whole: Standing
    members: list[Standing]
    """The heaviest first."""
    left_out: dict[str, str]
    """By member that was not fitted, the reason."""
    folds: int
    """1 is a single validation split, and 0 is none."""
    rows: int
    """Those that were held out."""
