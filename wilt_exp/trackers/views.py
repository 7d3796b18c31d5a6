"""What a tracker is to show, as plain data that can travel to another process."""

from dataclasses import dataclass, field

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import digest

EPOCH = "epoch"
STUDY = "study"
CONFIGURATION = "configuration-"
LONGEST_LABEL = 64
"""W&B's limit for a tag or a job type."""


@dataclass(frozen=True, kw_only=True)
class RunView:
    key: str
    """Names the run within its record. The history under one key may grow but never changes."""
    series: str = ""
    """Shared by a configuration's successive mean curves, each of which replaces the last."""
    name: str
    job_type: str
    config: Json
    tags: list[str] = field(default_factory=list)
    notes: str = ""
    failed: bool = False
    history: dict[str, list[float | None]] = field(default_factory=dict)
    """Columns of equal length, one of which is EPOCH."""
    summary: Json = field(default_factory=dict)
    charts: dict[str, Json] = field(default_factory=dict)
    """Plotly figures."""
    tables: dict[str, Json] = field(default_factory=dict)
    """Each has `columns` and `rows`."""
    model: str | None = None
    """The path of a saved model."""


def short_digest(document: object) -> str:
    return digest(document, 12)


def run_count(runs: int, sent: int) -> str:
    count = f"{runs:,} run{'s' * (runs > 1)}"
    return f"{count}, {runs - sent:,} unchanged" if sent < runs else count
