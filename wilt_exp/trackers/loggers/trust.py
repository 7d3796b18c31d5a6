"""Which of a record's own logger settings `publish` follows without `--trust-code`."""

from collections.abc import Collection
from urllib.parse import urlsplit

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened
from wilt_exp.trackers.loggers.settings import TARGET, lightning_class

_BUILT_IN = ("CSVLogger", "TensorBoardLogger", "MLFlowLogger", "WandbLogger")
_THIS_MACHINE = ("127.0.0.1", "::1", "localhost", None)


def why_untrusted(recorded: Json, typed: Collection[str] = ()) -> str | None:
    """For the first value of the record's section that could do harm, but for the typed keys."""
    for key, value in flattened(recorded).items():
        if f"logger.{key}" not in typed and (risk := _risk(key, value)):
            return f"logger.{key}={value} {risk}"
    return None


def _risk(key: str, value: object) -> str | None:
    name, text = key.partition(".")[2], str(value)
    if name == TARGET and lightning_class(value) in _BUILT_IN:
        return None
    if TARGET in name or TARGET in text:
        return "runs code"
    if "${" in text:
        return "may read your environment"
    is_address = "://" in text or (name == "tracking_uri" and text.startswith("databricks"))
    return "names a server, which may get your login" if is_address and _is_far(text) else None


def _is_far(address: str) -> bool:
    try:
        parts = urlsplit(address)
    except ValueError:
        return True
    is_local_kind = parts.scheme in ("http", "https", "sqlite", "file") and "\\" not in address
    return not (is_local_kind and parts.hostname in _THIS_MACHINE)
