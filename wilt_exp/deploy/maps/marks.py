"""The mark inside a map's side files, by which a later map tells them from the user's own."""

from pathlib import Path
from typing import Literal

from wilt_exp.base.errors import UserError
from wilt_exp.data.raster.bands import open_raster

Content = Literal["scores", "confidence", "quick-look"]

MARK = "WILT_EXP"
"""The name of a GeoTIFF's tag or a PNG's text chunk, whose value is the file's `Content`."""


def is_marked(path: Path, content: Content) -> bool:
    try:
        with open_raster(str(path)) as image:
            return image.tags().get(MARK) == content
    except UserError:
        return False
