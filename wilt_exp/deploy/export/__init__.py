"""A saved model in forms that need no wilt-exp. Module `<format>` has its `render`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from wilt_exp.atomic import atomically

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model

SUFFIXES = {"python": ".py", "html": ".html", "onnx": ".onnx", "rules": ".txt"}


def export_model(model: "Model", kind: str, path: Path) -> None:
    content: bytes = importlib.import_module(f"{__name__}.{kind}").render(model)
    with atomically(path) as partial:
        partial.write_bytes(content)
