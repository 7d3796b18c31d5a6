"""Experiment tracking and sweeps for forest and remote-sensing classifiers."""

from wilt_exp.base.errors import UserError

# Not typing's: while that module loads, the command could not yet answer Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from wilt_exp.api import Predictor, Record, load_model, open_record, records, run
    from wilt_exp.estimator import Classifier

__all__ = [
    "Classifier",
    "Predictor",
    "Record",
    "UserError",
    "load_model",
    "open_record",
    "records",
    "run",
]


def __getattr__(name: str) -> object:
    """The API loads on first use, so that each command imports only what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'wilt_exp' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(".estimator" if name == "Classifier" else ".api", __name__), name)


def __dir__() -> list[str]:
    """So that a notebook completes the names that have not loaded yet."""
    return sorted({*globals(), *__all__})
