"""The bands of a list of image files, each under a name of its own."""

import glob
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.io import DatasetReader

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.origin import RememberedBand
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.tables.spelling import natural_key

# Writers fill in "Band 8" or "Layer_1", which tells no more than the position does.
_PLACEHOLDER = re.compile(r"((band|layer)[ _]?\d+)?", re.IGNORECASE)

# A photo or a scan has no georeferencing, and can still be classified.
warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


@dataclass(frozen=True, kw_only=True)
class Band:
    name: str
    named: bool
    """False if the name only tells the position in a file."""
    description: str
    path: str
    """What GDAL opens: a file, or one variable of a container such as NetCDF."""
    index: int
    dtype: str
    block: tuple[int, int]
    colour: str
    has_mask: bool
    """Whether the file has a mask or an alpha band."""
    nodata: float | None
    given_nodata: float | None = None

    def remembered(self) -> RememberedBand:
        return RememberedBand(
            name=self.name,
            named=self.named,
            description=self.description,
            declares_nodata=self.nodata is not None,
            given_nodata=self.given_nodata,
        )


def open_raster(path: str, expected: str = "an image") -> DatasetReader:
    try:
        return rasterio.open(path)
    except RasterioIOError as error:
        raise UserError(f"Cannot read {path} as {expected}: {error}") from None


def find_images(paths: Iterable[str | Path]) -> list[Path]:
    """The files, with each pattern such as `B*.tif` expanded in natural order."""
    found: list[Path] = []
    for path in map(Path, paths):
        matches = [str(path)] if path.exists() else glob.glob(str(path))  # noqa: PTH207
        if not matches:
            beside = (other.name for other in path.parent.glob("*"))
            raise UserError(f"{path} does not exist.{suggestion(path.name, beside)}")
        found += map(Path, sorted(matches, key=natural_key))
    return found


def describe_images(files: Sequence[Path]) -> tuple[Grid, list[Band]]:
    """The one grid of these files, and their bands in order."""
    grids: list[Grid] = []
    bands: list[Band] = []
    layers = [layer for file in files for layer in _layers(file)]
    for path, stem in layers:
        with open_raster(path) as dataset:
            grids.append(Grid.of(dataset, Path(path).name))
            bands += _bands(dataset, path, stem, alone=len(layers) == 1)
        grids[0].require_same(grids[-1])
    return grids[0], _with_unique_names(bands)


def find_band(bands: Sequence[Band], wanted: str, setting: str) -> int:
    """The place of a band that the user gave by name or by its number from 1."""
    names = [band.name.casefold() for band in bands]
    if wanted.strip().casefold() in names:
        return names.index(wanted.strip().casefold())
    if wanted.strip().isdecimal() and 1 <= int(wanted) <= len(bands):
        return int(wanted) - 1
    raise UserError(
        f"{setting} names {wanted!r}, and the bands are {numbered(b.name for b in bands)}. "
        "Give a name or a number."
    )


def with_nodata(bands: Sequence[Band], nodata: float | Mapping[str, float] | None) -> list[Band]:
    """One value goes to the bands that declare none or, if each declares one, to all."""
    if isinstance(nodata, Mapping):
        given = {find_band(bands, name, "data.nodata"): value for name, value in nodata.items()}
        return [replace(band, given_nodata=given.get(place)) for place, band in enumerate(bands)]
    all_declare = all(band.nodata is not None for band in bands)
    return [
        replace(band, given_nodata=nodata) if all_declare or band.nodata is None else band
        for band in bands
    ]


def numbered(names: Iterable[str]) -> str:
    listed = [f"{number}: {name}" for number, name in enumerate(names, 1)]
    return ", ".join(listed if len(listed) <= 30 else [*listed[:28], "...", listed[-1]])


def _layers(file: Path) -> list[tuple[str, str]]:
    """What to open, and its short name: the file itself, or each variable that it contains."""
    with open_raster(str(file)) as dataset:
        if dataset.count:
            return [(str(file), file.stem)]
        if not dataset.subdatasets:
            raise UserError(f"{file} has no bands. Give an image.")
        return [(name, re.split(r"[:/]", name)[-1]) for name in dataset.subdatasets]


def _bands(dataset: DatasetReader, path: str, stem: str, *, alone: bool) -> Iterator[Band]:
    columns = zip(
        dataset.descriptions,
        dataset.dtypes,
        dataset.block_shapes,
        dataset.colorinterp,
        dataset.mask_flag_enums,
        dataset.nodatavals,
        strict=True,
    )
    for index, (text, dtype, block, colour, flags, nodata) in enumerate(columns, 1):
        if dtype.startswith("complex"):
            raise UserError(f"{path} holds complex numbers. Convert it to amplitude or intensity.")
        text = (text or "").strip()
        description = "" if _PLACEHOLDER.fullmatch(text) else text
        position = f"band{index}" if alone else f"{stem}_band{index}"
        yield Band(
            name=stem if dataset.count == 1 else description or position,
            named=dataset.count == 1 or bool(description),
            description=description,
            path=path,
            index=index,
            dtype=dtype,
            block=block,
            colour=colour.name,
            has_mask=MaskFlags.per_dataset in flags,
            nodata=nodata,
        )


def _with_unique_names(bands: list[Band]) -> list[Band]:
    """Tell namesakes apart by their file, else by their folder, else by their position."""
    files = [Path(band.path) for band in bands]
    for prefixes in ([f.stem for f in files], [f.absolute().parent.name for f in files]):
        longer = [f"{prefix}_{band.name}" for prefix, band in zip(prefixes, bands, strict=True)]
        names, longer_names = Counter(b.name.casefold() for b in bands), Counter(longer)
        bands = [
            replace(band, name=name)
            if names[band.name.casefold()] > 1 and longer_names[name] == 1
            else band
            for band, name in zip(bands, longer, strict=True)
        ]
    names = Counter(band.name.casefold() for band in bands)
    return [
        replace(band, name=f"{band.name}_{number}", named=False)
        if names[band.name.casefold()] > 1
        else band
        for number, band in enumerate(bands, 1)
    ]
