"""A scene's training sites and its map, side by side."""

import io
from base64 import b64decode

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from wilt_exp.base.scenes import Scene
from wilt_exp.views.figures import look

_GAP = 0.02
"""Of one picture's width."""
_TALLEST = 6.0


def scene_figure(scene: Scene) -> Figure | None:
    if scene.image is None or scene.map is None:
        return None
    height = min(look.WIDE / 2 * scene.height / scene.width, _TALLEST)
    width = max(2 * height * scene.width / scene.height, look.WIDTH)
    figure, axes = look.plot_area(width, height)
    axes.set_axis_off()
    sites = f"Training sites on {', '.join(scene.image.bands)}"
    whose = "The map" if scene.map.file else "A preview of the map"
    mapped = f"{whose}: {scene.width} × {scene.height} pixels, {scene.crs}"
    _panel(axes, 0, scene, [scene.image.picture, scene.sites_picture], sites)
    _panel(axes, 0.5 + _GAP / 2, scene, [scene.map.picture], mapped)
    look.add_legend(axes, [(own.name, Patch(color=own.colour)) for own in scene.classes], width)
    return figure


def _panel(axes: Axes, left: float, scene: Scene, layers: list[str], caption: str) -> None:
    panel = axes.inset_axes((left, 0, 0.5 - _GAP / 2, 1))
    for layer in layers:
        picture = Image.open(io.BytesIO(b64decode(layer))).convert("RGBA")
        # The pixels go into the file as they are, so no two classes blend into a third.
        panel.imshow(picture, extent=(0, scene.width, scene.height, 0), interpolation="none")
    panel.set(xticks=[], yticks=[], xlabel=look.folded(caption, 46), frame_on=False)
