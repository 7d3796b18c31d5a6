"""UCI Covertype: the whole table, downloaded on first use, or an embedded sample of it."""

import gzip
import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from wilt_exp.base.arrays import Ints
from wilt_exp.base.atomic import atomically
from wilt_exp.base.errors import UserError
from wilt_exp.data.dataset import EMBEDDED, TEST, TRAIN, VAL, Dataset, Input, Source
from wilt_exp.data.download import cache_folder, download

URL = "https://archive.ics.uci.edu/static/public/31/covertype.zip"
SHA256 = "0a9371cef7c964b5475d6053cc3e0894a5aa6f65ad1ed3ecb01c45aa96217945"
"""Of the unpacked text, so that any wrapper will do."""
FILE_NAMES = ("covertype.zip", "covtype.data.gz", "covtype.data")

MEASURES = (
    "Elevation",
    "Aspect",
    "Slope",
    "Horizontal_Distance_To_Hydrology",
    "Vertical_Distance_To_Hydrology",
    "Horizontal_Distance_To_Roadways",
    "Hillshade_9am",
    "Hillshade_Noon",
    "Hillshade_3pm",
    "Horizontal_Distance_To_Fire_Points",
)
AREAS = tuple(f"Wilderness_Area{number}" for number in range(1, 5))
SOILS = tuple(f"Soil_Type{number}" for number in range(1, 41))
CLASSES = (
    "Spruce/Fir",
    "Lodgepole Pine",
    "Ponderosa Pine",
    "Cottonwood/Willow",
    "Aspen",
    "Douglas-fir",
    "Krummholz",
)
_OFFICIAL_TRAIN, _OFFICIAL_VAL = 11_340, 3_780
_CAVEAT = (
    "Covertype's rows are 30 m cells of four areas, and a random split puts neighbouring cells on "
    "both sides: its scores say how well gaps are filled, not how well new ground is mapped."
)


@dataclass(frozen=True, kw_only=True)
class Covertype(Source):
    sample: bool = False
    path: str | None = None

    path_keys: ClassVar[tuple[str, ...]] = ("path",)

    def load(self) -> Dataset:
        if self.sample:
            with np.load(EMBEDDED / "covertype" / "sample.npz") as stored:
                return _dataset("covertype_sample", stored["packed"], stored["rows"], None)
        packed = _cached() if self.path is None else _read(Path(self.path).expanduser())
        supplied = np.full(packed.shape[1], TEST, np.int8)
        supplied[: _OFFICIAL_TRAIN + _OFFICIAL_VAL] = VAL
        supplied[:_OFFICIAL_TRAIN] = TRAIN
        return _dataset("covertype", packed, np.arange(1, packed.shape[1] + 1), supplied)


def _dataset(name: str, packed: Ints, rows: Ints, supplied: Ints | None) -> Dataset:
    """`packed` is (13, rows): the measures, then the indices of area, soil and class."""
    area, soil, y = packed[len(MEASURES) :]
    names = MEASURES + AREAS + SOILS
    x = np.zeros((len(y), len(names)), np.float32)
    x[:, : len(MEASURES)] = packed[: len(MEASURES)].T
    x[np.arange(len(y)), len(MEASURES) + area] = 1
    x[np.arange(len(y)), len(MEASURES) + len(AREAS) + soil] = 1
    return Dataset(
        name=name,
        inputs=tuple(map(Input, names)),
        target="Cover_Type",
        classes=CLASSES,
        x=x,
        y=y.astype(np.intp),
        source_rows=rows.astype(np.intp),
        supplied=supplied,
        caveats=(_CAVEAT,),
        auto_clip=False,
    )


def _cached() -> Ints:
    cache = cache_folder() / "covertype.npz"
    try:
        with np.load(cache) as stored:
            return stored["packed"]
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):
        packed = _fetch(cache.parent)
    with atomically(cache) as partial:
        np.savez(partial, packed=packed)
    return packed


def _fetch(folder: Path) -> Ints:
    for name in FILE_NAMES:
        if (folder / name).is_file():
            return _read(folder / name)
    remedy = (
        f"Fetch it elsewhere and put it at {folder / FILE_NAMES[0]}, or name it with "
        "data.path=FILE. data=covertype_sample needs no network."
    )
    return _parse(download(URL, remedy), URL)


def _read(path: Path) -> Ints:
    if not path.is_file():
        raise UserError(f"data.path: there is no file {path}. Give UCI's {FILE_NAMES[1]}.")
    return _parse(path.read_bytes(), str(path))


def _parse(content: bytes, origin: str) -> Ints:
    from pyarrow import csv

    text = _unpacked(content, origin)
    if text is None or hashlib.sha256(text).hexdigest() != SHA256:
        raise UserError(
            f"{origin} is damaged or not UCI's Covertype: its checksum differs. Set data.path to "
            f"an unchanged {', '.join(FILE_NAMES)}; read an edited table with data=file."
        )
    table = csv.read_csv(io.BytesIO(text), csv.ReadOptions(autogenerate_column_names=True))
    columns = np.array([column.to_numpy().astype(np.int16) for column in table.columns])
    measures, areas, soils, label = np.split(
        columns, np.cumsum([len(MEASURES), len(AREAS), len(SOILS)])
    )
    return np.vstack([measures, areas.argmax(0), soils.argmax(0), label - 1]).astype(np.int16)


def _unpacked(content: bytes, name: str) -> bytes | None:
    """UCI wraps the text in gzip, and that in a zip archive. None if a wrapper is broken."""
    try:
        if name.endswith(".zip"):
            content = zipfile.ZipFile(io.BytesIO(content)).read(FILE_NAMES[1])
        return gzip.decompress(content) if name.endswith((".zip", ".gz")) else content
    except (zipfile.BadZipFile, KeyError, gzip.BadGzipFile, EOFError, zlib.error):
        return None


SOURCE = Covertype
