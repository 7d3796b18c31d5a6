"""Experiment tracking and sweeps for forest and remote-sensing classifiers."""

from wilt_exp.base.errors import UserError

# Not typing's: while that module loads, the command could not yet answer Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from wilt_exp.api import Predictor, load_model, open_record, run
    from wilt_exp.record.record import Record

__all__ = ["Predictor", "Record", "UserError", "load_model", "open_record", "run"]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that each command imports only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'wilt_exp' has no attribute {name!r}")
    from wilt_exp import api

    return getattr(api, name)
