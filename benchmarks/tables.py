"""The tables on which tree ensembles are timed, in float32."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import train_test_split

from benchmarks.measure import SHARED_DATA
from benchmarks.tree import Split, covertype_split, synthetic_split
from wilt_exp.data.nc_landsat import NorthCarolina


def ensemble_tables() -> Iterator[tuple[str, Split]]:
    pixels = NorthCarolina(source="nc_landsat").load()
    parts = train_test_split(pixels.x.astype(np.float32), pixels.y, test_size=0.2, random_state=0)
    yield "North Carolina's pixels", Split(*parts)
    files = sorted((SHARED_DATA / "tables" / "statlog_landsat").glob("sat.t*"))
    if files:
        tables = [np.loadtxt(path, np.float32) for path in files]
        labels = [np.unique(table[:, -1], return_inverse=True)[1] for table in tables]
        yield "Statlog", Split(*(table[:, :-1].copy() for table in tables), *labels)
    whole = covertype_split()
    x, y = whole.x[:100_000].astype(np.float32), whole.y[:100_000]
    yield "Covertype", Split(x, whole.x_test.astype(np.float32), y, whole.y_test)
    yield "Generated continuous inputs", synthetic_split(20_000, 60)
