"""What an analysis is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from wilt_exp.base.arrays import Ints
from wilt_exp.base.plugins import Plugins
from wilt_exp.base.sections import Section
from wilt_exp.data.dataset import Dataset
from wilt_exp.models.leaderboard import Leaderboard
from wilt_exp.models.saved import Model
from wilt_exp.record.findings import Part
from wilt_exp.record.results import Predictions


@dataclass(frozen=True, kw_only=True)
class Subject:
    dataset: Dataset
    model: Model
    """The kept one."""
    training_rows: Ints
    """The kept model's."""
    tested_model: Model
    """The same; but with pooled folds the first fold's, as the kept one has seen every row."""
    held_out_rows: Ints
    """Its test rows. Without any, its validation rows, and failing those its training rows."""
    predictions: Predictions
    """Those of the testing analysis: on the held-out rows, or of all folds."""
    folder: Path
    leaderboard: Leaderboard | None
    """The kept model's, if it is a portfolio."""
    command_with: Callable[[Sequence[str]], str]
    """The command that fits the model which these overrides choose, on the same data."""


@dataclass(frozen=True, kw_only=True)
class Analysis(Section, ABC):
    """A section under `analyses`."""

    kind: str

    @abstractmethod
    def parts(self, subject: Subject) -> list[Part]:
        """They are stored, so showing them later needs neither the data nor this code."""


ANALYSES = Plugins(Analysis, "wilt_exp.analyses", "wilt_exp.analyses", "analyses.NAME.kind")
