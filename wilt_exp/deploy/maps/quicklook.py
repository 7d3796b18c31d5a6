"""A picture of the map, with a legend that gives each class's area."""

from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from wilt_exp.base.atomic import atomically
from wilt_exp.deploy.maps.marks import MARK
from wilt_exp.deploy.maps.summary import MapSummary

_SMALLEST_SIDE = 700
_MARGIN, _LINE, _SWATCH, _TEXT_SIZE = 20, 28, 18, 16
_MOST_CLASSES, _LONGEST_NAME = 40, 40
_INK, _FAINT = (30, 30, 30), (110, 110, 110)
# Pillow's own font has no accented letters. These come with Linux, macOS and Windows.
_FONTS = ("DejaVuSans.ttf", "Arial.ttf", "arial.ttf")


def write_quicklook(summary: MapSummary, path: Path) -> None:
    zoom = -(-_SMALLEST_SIDE // max(summary.picture.size))
    size = (summary.picture.width * zoom, summary.picture.height * zoom)
    picture = summary.picture.resize(size, Image.Resampling.NEAREST).convert("RGBA")
    legend = _legend(summary)
    width, height = picture.width + legend.width, max(picture.height, legend.height)
    page = Image.new("RGB", (width + 3 * _MARGIN, height + 2 * _MARGIN), "white")
    page.paste(picture, (_MARGIN, _MARGIN), picture)
    page.paste(legend, (picture.width + 2 * _MARGIN, _MARGIN))
    texts = PngInfo()
    texts.add_text(MARK, "quick-look")
    with atomically(path) as partial:
        page.save(partial, "png", compress_level=1, pnginfo=texts)


def _legend(summary: MapSummary) -> Image.Image:
    font, legend, areas = _font(), summary.legend, summary.area_texts()
    shown = np.sort(np.argsort(-summary.shares, kind="stable")[:_MOST_CLASSES])
    rows = [(_short(legend.classes[n]), areas[n], f"{summary.shares[n]:.1%}") for n in shown]
    notes = ["Areas are counts of classified pixels."]
    if len(shown) < len(legend.classes):
        notes.insert(0, f"The largest {len(shown)} of {len(legend.classes)} classes.")
    widths = [max(map(font.getlength, column)) + _MARGIN for column in zip(*rows, strict=True)]
    edges = _SWATCH + np.cumsum(widths)
    width = int(max(edges[-1], *map(font.getlength, notes))) + 1
    page = Image.new("RGB", (width, (len(rows) + len(notes) + 1) * _LINE), "white")
    pen = ImageDraw.Draw(page)
    for line, (place, (name, area, share)) in enumerate(zip(shown, rows, strict=True)):
        top, middle = line * _LINE, line * _LINE + _SWATCH // 2
        pen.rectangle((0, top, _SWATCH, top + _SWATCH), legend.colours[place], _FAINT)
        pen.text((_SWATCH + _MARGIN // 2, middle), name, _INK, font, "lm")
        pen.text((edges[1], middle), area, _INK, font, "rm")
        pen.text((edges[2], middle), share, _FAINT, font, "rm")
    for line, note in enumerate(notes, len(rows)):
        pen.text((0, line * _LINE + _SWATCH), note, _FAINT, font, "lm")
    return page


def _short(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= _LONGEST_NAME else f"{line[: _LONGEST_NAME - 3]}..."


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, _TEXT_SIZE)
    return ImageFont.load_default(_TEXT_SIZE)
