"""An ONNX graph from the user's units to the class, in float64 like `predict` itself."""

from importlib.util import find_spec

from wilt_exp.base.errors import UserError
from wilt_exp.models.saved import Model


def render(model: Model) -> bytes:
    if find_spec("onnx") is None:
        raise UserError(
            'ONNX needs an extra. In your clone of wilt-exp, run: pip install ".[onnx]"'
        )
    from wilt_exp.deploy.export.onnx.pipeline import build

    return build(model).SerializeToString()
