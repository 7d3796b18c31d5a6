"""What the report shows of the training sites: their sizes, spectra and places."""

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter

from wilt_exp.base.arrays import Floats
from wilt_exp.base.scenes import Scene, SceneClass
from wilt_exp.data.dataset import Input
from wilt_exp.data.raster.grid import Grid, crs_text
from wilt_exp.data.raster.palette import class_colours, hex_colour
from wilt_exp.data.raster.pictures import embedded, paletted, preview_shape
from wilt_exp.data.raster.sites import Labelled

CAVEAT = (
    "Accuracy at training sites and areas from pixel counts are not design-based estimates for the "
    "map: sites are usually drawn where the class is clear, and wrongly classified pixels bias the "
    "counts. Such estimates need an independent probability sample of the map."
)
_OUTLINE = (255, 255, 255)


def describe_sites(
    grid: Grid, inputs: tuple[Input, ...], classes: tuple[str, ...], x: Floats, labelled: Labelled
) -> Scene:
    numeric = [place for place, column in enumerate(inputs) if column.categories is None]
    described = []
    for place, (name, colour) in enumerate(zip(classes, class_colours(classes), strict=True)):
        own = labelled.y == place
        spectra = x[own][:, numeric]
        described.append(
            SceneClass(
                name=name,
                colour=hex_colour(colour),
                pixels=int(own.sum()),
                sites=len(np.unique(labelled.sites[own])),
                mean=spectra.mean(axis=0, dtype=np.float64).tolist(),
                deviation=spectra.std(axis=0, dtype=np.float64).tolist(),
            )
        )
    return Scene(
        width=grid.width,
        height=grid.height,
        crs=crs_text(grid.crs),
        bands=[inputs[place].name for place in numeric],
        classes=described,
        sites_picture=_sites_picture(grid, classes, labelled),
    )


def class_sizes_remark(scene: Scene) -> str:
    sizes = (f"{own.name} {own.pixels:,} ({own.sites:,})" for own in scene.classes)
    return f"Pixels (and sites) per class: {', '.join(sizes)}."


def _sites_picture(grid: Grid, classes: tuple[str, ...], labelled: Labelled) -> str:
    """The sites in their classes' colours with an outline, to lay over the image's preview."""
    height, width = preview_shape(grid)
    rows, columns = np.divmod(labelled.pixels, grid.width)
    marks = np.zeros((height, width), np.uint16)
    marks[rows * height // grid.height, columns * width // grid.width] = labelled.y + 1
    stroke = max(height, width) // 400
    if np.count_nonzero(marks) < 4 * len(np.unique(labelled.sites)):
        # Points, and polygons on a large scene, would be too small to see.
        marks = np.where(marks > 0, marks, maximum_filter(marks, 2 * stroke + 1))
    outline = binary_dilation(marks > 0, iterations=max(stroke, 1)) & (marks == 0)
    marks[outline] = len(classes) + 1
    return embedded(paletted(marks, [*class_colours(classes), _OUTLINE]))
