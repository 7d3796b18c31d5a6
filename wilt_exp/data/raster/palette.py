"""A colour for each class: the customary one where its name suggests it, such as blue water."""

import colorsys
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

_CUSTOMARY: dict[str, Colour] = {
    "water|lake|river|sea$|ocean": (43, 108, 196),
    "forest|wood|tree|conifer": (27, 110, 55),
    "urban|develop|built|settlement|impervious": (208, 52, 44),
    "agricultur|crop|arable|farm": (240, 200, 60),
    "grass|herb|pasture|meadow": (166, 217, 106),
    "shrub|scrub|heath": (160, 120, 60),
    "bare|barren|sediment|sand|soil|rock": (214, 196, 170),
    "wetland|marsh|swamp|bog": (90, 190, 190),
    "snow|ice$|cloud": (220, 228, 240),
}
# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_DISTINCT: tuple[Colour, ...] = (
    (230, 159, 0),
    (86, 180, 233),
    (204, 121, 167),
    (240, 228, 66),
    (0, 158, 115),
    (0, 114, 178),
    (213, 94, 0),
    (60, 60, 60),
)
_GOLDEN_TURN = 0.381966


def class_colours(classes: Sequence[str]) -> list[Colour]:
    unused, others = dict(_CUSTOMARY), _other_colours()
    colours = []
    for name in classes:
        words = re.findall(r"[^\W_]+", name.casefold())
        negated = not {"no", "non", "not"}.isdisjoint(words)
        fitting = [key for key in unused if any(re.match(key, word) for word in words)]
        colours.append(unused.pop(fitting[0]) if fitting and not negated else next(others))
    return colours


def hex_colour(colour: Colour) -> str:
    return f"#{bytes(colour).hex()}"


def _other_colours() -> Iterator[Colour]:
    yield from _DISTINCT
    yield from map(spread_colour, count())


def spread_colour(number: int) -> Colour:
    """Far from those of the numbers before it."""
    hue, lightness = (0.75 + number * _GOLDEN_TURN) % 1, (0.4, 0.75, 0.25)[number % 3]
    red, green, blue = colorsys.hls_to_rgb(hue, lightness, 0.6)
    return round(255 * red), round(255 * green), round(255 * blue)
