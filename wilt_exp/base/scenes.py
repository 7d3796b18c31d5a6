"""What the report shows of an image, its training sites and its map. Pictures are base64."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class SceneClass:
    name: str
    colour: str
    pixels: int
    sites: int
    mean: list[float]
    deviation: list[float]
    """Both by numeric band."""


@dataclass(frozen=True, kw_only=True)
class Photo:
    picture: str
    bands: list[str]


@dataclass(frozen=True, kw_only=True)
class SceneMap:
    """The lists are by class."""

    picture: str
    file: str | None
    """None where only a sample of the pixels was classified."""
    codes: list[int]
    pixels: list[float]
    hectares: list[float] | None
    areas: list[str]
    shares: list[float]


@dataclass(frozen=True, kw_only=True)
class Scene:
    width: int
    height: int
    crs: str
    bands: list[str]
    classes: list[SceneClass]
    sites_picture: str
    image: Photo | None = None
    map: SceneMap | None = None
    """Both come once there is a model."""
    kind: Literal["Scene"] = "Scene"
