"""Which of two classes is the positive one."""

from collections.abc import Mapping

from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.data.tables.spelling import label_key, listing


def positive_last(counts: Mapping[str, int], positive: str | None, where: str) -> tuple[str, ...]:
    """The classes that have rows. Of two, the positive one comes second: by default the rarer."""
    classes = tuple(label for label, count in counts.items() if count)
    if positive is not None:
        chosen = _named(positive, classes, where)
    elif len(classes) == 2:
        chosen = min(reversed(classes), key=counts.__getitem__)
    else:
        return classes
    return (*(label for label in classes if label != chosen), chosen)


def _named(positive: str, classes: tuple[str, ...], where: str) -> str:
    if len(classes) > 2:
        raise UserError(
            f"data.positive needs two classes, and {where} has {len(classes)}. Remove it."
        )
    matching = [label for label in classes if label_key(label) == label_key(positive)]
    if not matching:
        raise UserError(
            f"data.positive={positive} is no class of {where}, which has {listing(classes)}."
            f"{suggestion(positive, classes)}"
        )
    return positive if positive in matching else matching[0]
