"""One call of `predict` on images: the checks, the map, and what the user is told."""

from collections.abc import Sequence
from pathlib import Path

from rich.table import Table

from wilt_exp.base.console import messages, output
from wilt_exp.data.raster.bands import describe_images, find_images, open_raster
from wilt_exp.deploy.maps.geotiff import remove_companions
from wilt_exp.deploy.maps.mapping import MapFiles, write_map
from wilt_exp.deploy.maps.matching import match_bands
from wilt_exp.deploy.maps.quicklook import write_quicklook
from wilt_exp.deploy.maps.side_files import checked_files, stale_files
from wilt_exp.deploy.maps.summary import MapSummary
from wilt_exp.models.saved import Model

_UNFAMILIAR_SHARE = 0.25


def make_map(
    model: Model,
    images: Sequence[Path],
    files: MapFiles,
    *,
    mapping: str | None,
    nodata: float | None,
    threads: int,
) -> None:
    images = find_images(images)
    grid, bands = describe_images(images)
    files = checked_files(files, _source_files(images))
    match = match_bands(model, bands, mapping, nodata)
    for note in match.notes:
        messages.print(note)
    summary = write_map(model, grid, match.bands, files, threads)
    write_quicklook(summary, files.quicklook)
    _remove_stale(files)
    output.print(_area_table(summary))
    for warning in _warnings(model, summary):
        messages.print(warning, style="yellow")
    if files.spares_png:
        messages.print(f"{files.png} is another file, so the quick-look is {files.quicklook}.")
    output.print(f"Wrote {', '.join(map(str, files))}", soft_wrap=True)


def _source_files(images: Sequence[Path]) -> list[Path]:
    parts = list(images)
    for image in images:
        # A VRT or an ENVI image is made of further files.
        with open_raster(str(image)) as dataset:
            parts += map(Path, dataset.files)
    return parts


def _remove_stale(files: MapFiles) -> None:
    for path in stale_files(files):
        path.unlink()
        remove_companions(path)
        messages.print(f"Removed {path}, which belonged to the earlier map.")


def _area_table(summary: MapSummary) -> Table:
    table = Table("class", box=None, pad_edge=False)
    for heading in ("code", "pixels", "area", "share"):
        table.add_column(heading, justify="right")
    legend = summary.legend
    columns = legend.classes, legend.codes, summary.pixels, summary.area_texts(), summary.shares
    for name, code, pixels, area, share in zip(*columns, strict=True):
        table.add_row(name, str(code), f"{pixels:,.0f}", area, f"{share:.1%}")
    return table


def _warnings(model: Model, summary: MapSummary) -> list[str]:
    if not summary.pixels.any():
        return [
            "The map is empty: every pixel is nodata in some band. Check the bands and --nodata."
        ]
    shares = zip(model.inputs, summary.unfamiliar, strict=True)
    odd = [f"{column.name} {share:.0%}" for column, share in shares if share > _UNFAMILIAR_SHARE]
    if not odd:
        return []
    return [
        f"Many pixels have values outside the training range ({', '.join(odd)}). Check the bands' "
        "order and units, and whether a fill value needs --nodata."
    ]
