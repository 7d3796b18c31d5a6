"""UCI Wilt: the official files, and the table that Neural Designer's tutorial derives from them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from wilt_exp.data.dataset import EMBEDDED, TEST, TRAIN, Dataset, Input, Source
from wilt_exp.data.origin import Origin

_DERIVED = (
    "This table is derived and rebalanced: {share:.0%} of its rows are wilt, against {whole:.1%} "
    "in UCI's two files, so its results are not comparable with the official split."
)


@dataclass(frozen=True, kw_only=True)
class Wilt(Source):
    variant: Literal["derived", "official"]

    def load(self) -> Dataset:
        training, testing = (
            np.loadtxt(EMBEDDED / "wilt" / f"{name}.csv.gz", dtype=str, delimiter=",")
            for name in ("training", "testing")
        )
        header, cells = training[0], np.vstack([training[1:], testing[1:]])
        sizes = [len(training) - 1, len(testing) - 1]
        supplied = np.repeat([TRAIN, TEST], sizes)
        wilt = cells[:, 0] == "w"
        derived = self.variant == "derived"
        rows = np.flatnonzero(wilt | (supplied == TEST)) if derived else np.arange(len(cells))
        return Dataset(
            name=f"wilt_{self.variant}",
            inputs=tuple(Input(str(name)) for name in header[1:]),
            target="class",
            classes=("n", "w"),
            x=cells[rows, 1:].astype(np.float64),
            y=wilt[rows].astype(np.intp),
            source_rows=np.concatenate([np.arange(1, size + 1) for size in sizes])[rows],
            supplied=None if derived else supplied,
            ids={"file": np.repeat(["training.csv", "testing.csv"], sizes)[rows]},
            auto_clip=False,
            origin=Origin(header=tuple(header.tolist())),
            caveats=(
                (_DERIVED.format(share=wilt[rows].mean(), whole=wilt.mean()),) if derived else ()
            ),
        )


SOURCE = Wilt
