"""A saved model in forms that need no wilt-exp. Module `<format>` has its `render`."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING

from wilt_exp.base.atomic import atomically
from wilt_exp.base.console import messages
from wilt_exp.base.errors import UserError

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model

SUFFIXES = {"python": ".py", "html": ".html", "onnx": ".onnx", "rules": ".txt"}


def export_model(model: "Model", kind: str, path: Path) -> None:
    if kind not in SUFFIXES:
        raise UserError(f"There is no format {kind!r}. Choose one of {', '.join(SUFFIXES)}.")
    from wilt_exp.deploy.export.kernel_machine import check_vectors
    from wilt_exp.deploy.export.tree_ensemble import check_votes

    check_vectors(model.classifier)
    check_votes(model.classifier)
    content: bytes = importlib.import_module(f"{__name__}.{kind}").render(model)
    with atomically(path) as partial:
        partial.write_bytes(content)
    if disclosure := model.classifier.disclosure:
        messages.print(disclosure, style="yellow")
