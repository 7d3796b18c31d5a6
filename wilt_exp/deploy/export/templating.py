"""Filling the templates. A family `<kind>` has one in `templates/families` for each language."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wilt_exp.deploy.export.document import unsupported
from wilt_exp.models.saved import Model


def environment(*, autoescape: bool) -> Environment:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=autoescape,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def family_templates(
    model: Model, templates: Environment, suffix: str, form: str
) -> dict[str, str]:
    """The template of each kind of classifier in the model."""
    kinds = dict.fromkeys(own.state().kind for own in model.classifier.walk())
    names = {kind: f"families/{kind}{suffix}" for kind in kinds}
    for kind, name in names.items():
        if name not in templates.list_templates():
            raise unsupported(kind, form)
    return names
