"""`model=deep_large` on Covertype, one seed."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.deep import train
from benchmarks.measure import Figure


def run(folder: Path) -> Iterator[Figure]:
    result = train(folder, "large", "model=deep_large")
    yield Figure(
        "Covertype test rows",
        f"{result}, {result.megabytes:,.0f} MB",
        "accuracy 0.977 (TabM, published; 22 min on an A100)",
        "0.972 in 900 s",
        result.test["accuracy"] >= 0.972 and result.seconds <= 900,
    )
