"""Data and scripts inside a page, so that it is one small file."""

import gzip
import json
from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from importlib import resources

from markupsafe import Markup

from wilt_exp.base.documents import to_json

_MOST_PLAIN = 200_000
"""Characters. Longer texts are compressed, and `unpacked` in `page.js` restores them."""


def embedded(value: object, *, exact: bool = False) -> Markup:
    """An element that holds the value. Unless `exact`, numbers have the digits that people read."""
    document = json.loads(to_json(value), parse_float=float if exact else _rounded)
    text = json.dumps(document, separators=(",", ":"))
    if len(text) > _MOST_PLAIN:
        return _compressed(text)
    safe = text.replace("<", "\\u003c")
    return Markup(f'<script type="application/json">{safe}</script>')


@cache
def embedded_plotly() -> Markup:
    source = resources.files("plotly").joinpath("package_data/plotly.min.js")
    return _compressed(source.read_text("utf-8"))


def sources(names: Iterable[str]) -> Markup:
    """Our own scripts or styles, as they are."""
    folder = resources.files("wilt_exp.views") / "templates"
    return Markup("\n".join((folder / name).read_text("utf-8") for name in names))


def _compressed(text: str) -> Markup:
    packed = b64encode(gzip.compress(text.encode(), compresslevel=6, mtime=0)).decode()
    return Markup(f'<script type="application/gzip">{packed}</script>')


def _rounded(number: str) -> float:
    return float(f"{float(number):.6g}")
