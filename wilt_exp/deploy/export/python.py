"""One Python file that needs only the standard library."""

import json
import re

from wilt_exp.deploy.export.document import example, parameters, schema
from wilt_exp.deploy.export.templating import environment, family_templates
from wilt_exp.models.saved import Model

_SHORT_LITERAL = 80
_LINE = re.compile(r"(?s:.{1,99}\n)|.*\n")


def render(model: Model) -> bytes:
    templates = environment(autoescape=False)
    # Users' text enters the file only through these two filters, and so only as string literals.
    templates.filters["literal"] = _literal
    templates.filters["json_lines"] = _json_lines
    source = templates.get_template("model.py.jinja").render(
        families=family_templates(model, templates, ".py.jinja", "Python"),
        disclosure=model.classifier.disclosure,
        target=model.frame.target,
        classes=list(model.classes),
        inputs=schema(model),
        example=example(model),
        parameters=parameters(model),
    )
    return source.encode()


def _literal(value: object) -> str:
    """On one line if that is short, and otherwise with an item on each line."""
    if len(repr(value)) <= _SHORT_LITERAL or not isinstance(value, dict | list):
        return repr(value)
    if isinstance(value, list):
        return "[\n" + "".join(f"    {item!r},\n" for item in value) + "]"
    return "{\n" + "".join(f"    {key!r}: {item!r},\n" for key, item in value.items()) + "}"


def _json_lines(document: object) -> str:
    """JSON for a raw string in triple quotes, which loads far faster than a Python literal."""
    text = json.dumps(document, separators=(",\n", ": ")).replace("'", r"\u0027")
    return "\n".join(line.replace("\n", " ").strip() for line in _LINE.findall(f"{text}\n"))
