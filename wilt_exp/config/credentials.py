"""Keeping the credentials of a `logger` section out of the record and out of messages."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from wilt_exp.base.arrays import Json, Keys
from wilt_exp.base.documents import ABSENT, assigned, is_within, lookup, updated
from wilt_exp.config.limits import references
from wilt_exp.config.overrides import Axis, Change
from wilt_exp.config.settings import is_built_in

WITHHELD = "???"
"""Hydra's mark for a value that must still be given."""

_SECRET_NAME = re.compile(
    r"secret|passw|passphrase|credential|authorization"
    r"|(?:token|(?:^|[._-]|api|access)(?:key|pass|pwd|auth))s?(?:$|\.)",
    re.IGNORECASE,
)
_IN_ADDRESS = re.compile(
    r"://[^/:@\s]*:(\S+)(?=@)"  # A password,
    r"|://([^/:@\s]+)(?=@)"  # a token in the place of the user,
    r"|[?&;][\w-]*(?:key|token|secret|password|pwd|sig|signature)=([^&;\s]+)",  # or a parameter.
    re.IGNORECASE,
)
_VARIABLE = re.compile(r"\$\{oc\.env:\s*\w+\s*(,\s*null\s*)?\}")
_REFERENCE = re.compile(r"\$\{[\w.]+\}")


def without_credentials(config: Json, raw: Json) -> Json:
    """`raw` is the same config with its interpolations."""
    return updated(config, _stand_ins(config, raw))


def overrides_without_credentials(
    texts: Sequence[str], axes: Sequence[Axis], config: Json, raw: Json
) -> list[str]:
    """Those that hold no credential stay as they were typed."""
    stand_ins, kept = _stand_ins(config, raw), []
    for text, axis in zip(texts, axes, strict=True):
        if not (axis.is_group or axis.sweeps):
            typed = axis.changes()[0]
            document = assigned({}, typed.key, typed.value)
            for key, value in _leaves(typed.value, typed.key):
                if key in stand_ins and not _REFERENCE.fullmatch(str(value)):
                    document = assigned(document, key, stand_ins[key])
            if stand_ins and (value := lookup(document, typed.key)) != typed.value:
                text = str(Change(typed.prefix, typed.key, value))
        kept.append(text)
    return kept


def scrubbed(message: str, arguments: Json) -> str:
    """A library's message may quote the arguments that it was given."""
    found = (secret for key, value in _leaves(arguments, "") for secret in _secrets(key, value))
    for secret in sorted(found, key=len, reverse=True):
        message = message.replace(secret, WITHHELD)
    return _masked("", message)


def withheld_keys(section: Json, name: str) -> list[str]:
    return [key for key, value in _leaves(section, name) if WITHHELD in str(value)]


def _stand_ins(config: Json, raw: Json) -> Keys:
    """By key, what the record gets instead of the value."""
    stand_ins: Keys = {}
    for key, value in _leaves(config.get("logger"), "logger"):
        argument, written = ".".join(key.split(".")[2:]), str(lookup(raw, key))
        secrets, fixed_part = _secrets(argument, value), _VARIABLE.sub("", written)
        # A variable may hold a secret under any name, and can be read again.
        if fixed_part != written and not any(own in fixed_part for own in ("${", *secrets)):
            stand_ins[key] = written
        elif secrets:
            stand_ins[key] = _masked(argument, value)
            stand_ins |= dict.fromkeys(_sources(key, secrets, config, raw), WITHHELD)
    return stand_ins


def _sources(key: str, secrets: Sequence[str], config: Json, raw: Json) -> Iterator[str]:
    """The user's own keys from which interpolation brought these secrets."""
    for name in references(key, str(lookup(raw, key))):
        if not (is_built_in(name) or is_within(key, name)):
            value = lookup(config, name)
            if value is not ABSENT and any(secret in str(value) for secret in secrets):
                yield name
            yield from _sources(name, secrets, config, raw)


def _secrets(argument: str, value: Any) -> list[str]:
    if value in (None, "", WITHHELD) or isinstance(value, bool):
        return []
    if _SECRET_NAME.search(argument):
        return [str(value)]
    return ["".join(groups) for groups in _IN_ADDRESS.findall(str(value))]


def _masked(argument: str, value: Any) -> str:
    def ending_withheld(found: re.Match[str]) -> str:
        return found[0].removesuffix("".join(found.groups(""))) + WITHHELD

    is_secret = _SECRET_NAME.search(argument)
    return WITHHELD if is_secret else _IN_ADDRESS.sub(ending_withheld, str(value))


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for place, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, f"{key}.{place}".lstrip("."))
    else:
        yield key, value
