"""One colour for each class, in all of a record's pictures."""

from collections.abc import Sequence
from dataclasses import replace

from wilt_exp.base.elements import COLOURS, Element, TreeDiagram
from wilt_exp.base.scenes import Scene
from wilt_exp.data.raster.palette import hex_colour, spread_colour
from wilt_exp.record.findings import Outcome, Part


def colours_by_class(outcome: Outcome, classes: Sequence[str]) -> dict[str, str]:
    """Those of the record's map, if it has one."""
    scenes = (own for part in outcome.parts for own in part.elements if isinstance(own, Scene))
    mapped = {own.name: own.colour for scene in scenes for own in scene.classes}
    return dict(zip(classes, plain_colours(len(classes)), strict=True)) | mapped


def plain_colours(count: int) -> list[str]:
    further = (hex_colour(spread_colour(n)) for n in range(count - len(COLOURS)))
    return [*COLOURS[:count], *further]


def coloured_parts(outcome: Outcome) -> list[Part]:
    """The stored parts. The analysis that described a tree knew nothing of the map."""

    def coloured(element: Element) -> Element:
        if not isinstance(element, TreeDiagram):
            return element
        colours = colours_by_class(outcome, element.classes)
        return replace(element, colours=[colours[name] for name in element.classes])

    return [replace(part, elements=list(map(coloured, part.elements))) for part in outcome.parts]
