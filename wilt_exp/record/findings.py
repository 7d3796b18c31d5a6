"""The typed schema of an experiment as a whole: what was asked for, and what was found."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from wilt_exp.base.arrays import Keys
from wilt_exp.base.elements import Element
from wilt_exp.evaluation.curves import ScoreCurves
from wilt_exp.record.results import Entry, Metrics, Number
from wilt_exp.record.sweep import Sweep
from wilt_exp.record.tags import Tags

Intervals: TypeAlias = dict[str, tuple[Number, Number]]


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Of the command that began the record."""

    created: str
    command: str
    version: str
    git_commit: str | None
    user_git_commit: str | None = None
    python: str
    libraries: dict[str, str]
    data_hash: str


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """What the latest command asked for."""

    provenance: Provenance
    arguments: list[str]
    """Those of `wilt-exp train`, without `out`."""
    sweep: Sweep
    data_hash: str
    planned_trials: int
    tags: Tags = field(default_factory=Tags)
    """As typed. `tags.json` has the present ones."""


@dataclass(frozen=True, kw_only=True)
class Figures:
    """The summary's metrics: those of the kept model, or the means of a repeated study."""

    train: Metrics = field(default_factory=dict)
    val: Metrics = field(default_factory=dict)
    test: Metrics = field(default_factory=dict)
    interval: Intervals = field(default_factory=dict)
    spread: Metrics = field(default_factory=dict)
    mean_model: Metrics = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Testing:
    """The testing analysis."""

    side: Literal["test", "val", "train"]
    """Without test rows, the others stand in."""
    rows: int
    groups: int | None
    folds: int
    repeat: int | None
    threshold: float
    confusion: list[list[int]]
    metrics: Metrics
    interval: Intervals
    baseline_class: str
    baseline_accuracy: float
    curves: dict[str, ScoreCurves]
    """By class."""


@dataclass(frozen=True, kw_only=True)
class StoredEvidence:
    """`Evidence`, for `compare`."""

    splits: list[str]
    values: dict[str, list[Number]]
    test_to_rest: float
    deviations: dict[str, list[Number]] | None
    tested: list[list[int]] = field(default_factory=list)
    """Where all repeats share their test rows: for each, the places in the plan to pool."""
    groups: list[int] | None = None
    """Of those test rows."""


@dataclass(frozen=True)
class Part:
    """A section of the page. Parts with one heading are shown as one."""

    heading: str
    elements: list[Element]
    position: int = 70
    """The study has 10, training 20, the testing analysis 40 and the data 90."""
    in_terminal: bool = False


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What the study concluded. `kept` and `listed` are places in the plan."""

    study: str
    kept: int
    listed: list[int]
    """Those in `predictions.csv`."""
    selected: Keys
    command: str | None
    """It fits the kept model alone."""
    figures: Figures
    repeats: int | None
    found: Keys
    """The study's own entries of `summary.json`."""
    answer: list[str]
    notes: list[str]
    remarks: list[str]
    flagged: dict[str, int]
    """Values outside the fences, by input."""
    testing: Testing
    evidence: StoredEvidence | None
    parts: list[Part]
    """Those of the study and of the analyses."""

    @property
    def is_of_a_scene(self) -> bool:
        return any(own.kind == "Scene" for part in self.parts for own in part.elements)


@dataclass(frozen=True, kw_only=True)
class Findings:
    """How the latest command that ran to its end ended."""

    sweep: Sweep
    plan: list[Entry]
    """The selections that were run."""
    status: Literal["finished", "failed"]
    outcome: Outcome | None
    """None if failures left nothing to conclude from."""
