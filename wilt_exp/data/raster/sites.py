"""From the claims that labels make on pixels to one class and one site for each pixel."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from wilt_exp.base.arrays import Bools, Ints
from wilt_exp.base.errors import UserError
from wilt_exp.data.raster.grid import Grid
from wilt_exp.data.tables.options import MAX_CLASSES

MOST_PIXELS = 20_000_000


@dataclass(frozen=True, kw_only=True)
class Claims:
    """What the labels say. Sites are numbered from 0, and several may claim one pixel."""

    classes: tuple[str, ...]
    site_classes: Ints
    """(sites,) indices into `classes`."""
    pixels: Ints
    """(claims,) row * width + column, on the image's grid."""
    sites: Ints
    """(claims,)"""
    remarks: tuple[str, ...]


@dataclass(frozen=True)
class Labelled:
    """Distinct pixels, in the image's row order."""

    pixels: Ints
    sites: Ints
    y: Ints

    def where(self, kept: Bools) -> "Labelled":
        return Labelled(self.pixels[kept], self.sites[kept], self.y[kept])


def settle(claims: Claims) -> tuple[Labelled, int]:
    """The pixels that one class claims, and the number that several do.

    Sites of one class that share a pixel become one, or it could be on both sides of a split.
    """
    order = np.argsort(claims.pixels, kind="stable")
    pixels, sites = claims.pixels[order], claims.sites[order]
    y = claims.site_classes[sites]
    repeats = np.flatnonzero(pixels[1:] == pixels[:-1]) + 1
    contested = np.unique(pixels[repeats[y[repeats] != y[repeats - 1]]])
    kept = ~np.isin(pixels, contested)
    shared = repeats[kept[repeats]]
    merged = lowest_connected(len(claims.site_classes), sites[shared], sites[shared - 1])
    kept[repeats] = False
    return Labelled(pixels, merged[sites], y).where(kept), len(contested)


def lowest_connected(count: int, these: Ints, those: Ints) -> Ints:
    """(count,) the lowest node that each node is connected with, by links from these to those."""
    links = coo_array((np.ones(len(these), bool), (these, those)), shape=(count, count))
    components = connected_components(links, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def check_pixel_count(count: float, name: str) -> None:
    if count > MOST_PIXELS:
        raise UserError(
            f"{name} labels more than {MOST_PIXELS:,} pixels, which is the limit. "
            "Use fewer or smaller sites, or points sampled from them."
        )


def check_class_count(count: int, name: str) -> None:
    if count > MAX_CLASSES:
        raise UserError(
            f"{name} has {count:,} different values, and the limit is {MAX_CLASSES:,} classes. "
            "Give labels that hold classes, not ids or measurements."
        )


def sites_miss(grid: Grid, sites: str) -> UserError:
    return UserError(
        f"No training site lies on the image.\n  {grid}\n  {sites}\n"
        "Check that both are of the same place, and that each declares its true CRS."
    )


def number_text(value: float) -> str:
    """3.0 is the class or category 3."""
    return str(int(value)) if float(value).is_integer() else repr(float(value))
