"""Values and swept keys as they are typed on Hydra's command line."""

import re

from wilt_exp.base.arrays import Keys

ARM = "arm"
"""The label of an arm that a study names, and that no sweep gives."""
_BARE_WORD = re.compile(r"(?!(?i:null|true|false|inf|nan)$)[A-Za-z_/][\w./-]*", re.ASCII)


def hydra_text(value: object) -> str:
    """Text that Hydra's parser reads back as this value."""
    if isinstance(value, str):
        return value if _BARE_WORD.fullmatch(value) else _quoted(value)
    if isinstance(value, list | tuple):
        return f"[{','.join(map(hydra_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{hydra_text(item)}" for key, item in value.items()) + "}"
    return "null" if value is None else str(value).lower()


def title(labels: Keys) -> str:
    return " ".join(str(v) if k == ARM else f"{k}={hydra_text(v)}" for k, v in labels.items())


def rounded_title(keys: Keys) -> str:
    return title({k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in keys.items()})


def _quoted(text: str) -> str:
    from hydra.core.override_parser.types import Quote, QuotedString

    return QuotedString(text, Quote.double).with_quotes()
