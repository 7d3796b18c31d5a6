"""The Jinja set-up of every page."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wilt_exp.base.elements import shown

TEMPLATES = Environment(
    loader=PackageLoader("wilt_exp.views"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["shown"] = shown
