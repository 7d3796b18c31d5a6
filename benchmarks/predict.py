"""`predict` on 5 million rows, against only reading and writing them with pandas and pyarrow."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.measure import Figure, Usage, run_command, run_python
from wilt_exp.data.tables.writing import write_pieces

ROWS = 5_000_000
BANDS = {
    "GLCM_pan": (127, 14),
    "Mean_Green": (232, 60),
    "Mean_Red": (116, 60),
    "Mean_NIR": (525, 156),
    "SD_pan": (24, 11),
}
# The faster writer of the two: `DataFrame.to_csv` takes several times as long.
PEER = """
import sys, pandas, pyarrow, pyarrow.csv
frame = pandas.read_csv(sys.argv[1], engine="pyarrow")
pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame), "peer.csv")
"""


def run(folder: Path) -> Iterator[Figure]:
    run_command("train", "model.hidden=4", "out=record", folder=folder)
    write_pieces(segments(ROWS), folder / "large.csv")
    write_pieces(segments(500), folder / "small.csv")
    ours, peer = side_by_side("large.csv", folder)
    yield Figure(
        f"predict, {ROWS:,} labelled rows of 5 inputs, CSV to CSV",
        f"{ours.seconds:.1f} s",
        f"{peer.seconds:.1f} s (pandas and pyarrow, read and write only)",
        "at most 1.5× the peer",
        ours.seconds <= 1.5 * peer.seconds,
    )
    yield Figure(
        "peak memory of that run",
        f"{ours.megabytes:,.0f} MB",
        f"{peer.megabytes:,.0f} MB",
        "1 GB",
        ours.megabytes <= 1000,
    )
    ours, peer = side_by_side("small.csv", folder)
    yield Figure("predict, 500 rows", f"{ours.seconds:.2f} s", f"{peer.seconds:.2f} s")


def segments(rows: int) -> Iterator[pa.Table]:
    """Rows like Wilt's: its means, spreads and seven decimals, with no two alike."""
    random = np.random.default_rng(0)
    for start in range(0, rows, 250_000):
        count = min(250_000, rows - start)
        bands = {name: np.abs(random.normal(*BANDS[name], count)).round(7) for name in BANDS}
        yield pa.table({"class": random.choice(["n", "w"], count)} | bands)


def side_by_side(name: str, folder: Path) -> tuple[Usage, Usage]:
    """The best of three whole processes each, taken in turns."""
    ours, peer = [], []
    for _ in range(3):
        ours.append(run_command("predict", "record", name, "-o", "ours.csv", folder=folder))
        # Deleted at once, so that neither waits for the disk to take the other's output.
        (folder / "ours.csv").unlink()
        peer.append(run_python("-c", PEER, name, folder=folder))
        (folder / "peer.csv").unlink()
    return min(ours, key=lambda usage: usage.seconds), min(peer, key=lambda usage: usage.seconds)
