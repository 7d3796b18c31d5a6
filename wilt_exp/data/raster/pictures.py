"""Small pictures of a scene."""

import base64
import io
from collections.abc import Sequence

import numpy as np
from PIL import Image

from wilt_exp.base.arrays import Ints
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.raster.palette import Colour

_PREVIEW_SIDE = 1000


def preview_step(grid: Grid) -> int:
    """A preview shows one pixel in this many, along each side."""
    return -(-max(grid.height, grid.width) // _PREVIEW_SIDE)


def preview_shape(grid: Grid) -> tuple[int, int]:
    step = preview_step(grid)
    return -(-grid.height // step), -(-grid.width // step)


def paletted(marks: Ints, colours: Sequence[Colour]) -> Image.Image:
    """Mark 0 is transparent, and mark n has the nth colour."""
    table = np.array([(0, 0, 0, 0), *((*colour, 255) for colour in colours)], np.uint8)
    if len(table) > 256:
        return Image.fromarray(table[marks])
    picture = Image.fromarray(marks.astype(np.uint8))
    picture.putpalette(table.tobytes(), "RGBA")
    return picture


def embedded(picture: Image.Image, kind: str = "png") -> str:
    """The picture's file in Base64, for a JSON document."""
    buffer = io.BytesIO()
    picture.save(buffer, kind)
    return base64.b64encode(buffer.getvalue()).decode()
