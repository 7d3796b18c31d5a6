"""A tree as if-then rules in the user's units."""

from wilt_exp.models.saved import Model
from wilt_exp.models.tree.rules import rules_text


def render(model: Model) -> bytes:
    return rules_text(model).encode()
