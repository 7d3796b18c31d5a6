"""A calculator for the browser, in one file."""

import numpy as np

from wilt_exp.base.arrays import Bools
from wilt_exp.deploy.export.document import example, parameters, schema
from wilt_exp.deploy.export.templating import environment, family_templates
from wilt_exp.models.frame import Frame, whole_columns
from wilt_exp.models.saved import Model


def render(model: Model) -> bytes:
    templates = environment(autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("calculator.html.jinja").render(
        families=family_templates(model, templates, ".js", "HTML"),
        disclosure=model.classifier.disclosure,
        target=model.frame.target,
        data=model.frame.data,
        source=model.source,
        whole=_whole_inputs(model.frame).tolist(),
        size=model.classifier.size(),
        model={"classes": model.classes, "inputs": schema(model), "example": example(model)}
        | parameters(model),
    )
    return page.encode()


def _whole_inputs(frame: Frame) -> Bools:
    """An older model shows only its range and one row. From 0 to 1, that may well be a share."""
    if frame.whole is not None:
        return frame.whole
    known = [frame.low, frame.high, *([] if frame.example is None else [frame.example])]
    return whole_columns(np.array(known)) & (frame.high - frame.low > 1)
