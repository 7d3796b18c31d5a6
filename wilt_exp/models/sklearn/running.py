"""The parameters that are ours to set: seeds, threads, and what keeps a library quiet.

They are set on the built estimator, so they also reach the parts that a user's function made.
"""

from typing import Any

from wilt_exp.models.sklearn.building import (
    SEED_NAMES,
    THREAD_NAMES,
    Estimator,
    accepted_names,
    short_seed,
)

_LIBRARY_DEFAULTS: dict[str, dict[str, object]] = {
    "catboost": {"allow_writing_files": False, "verbose": False},
    # LightGBM would otherwise choose its way of summing by timing both.
    "lightgbm": {"verbose": -1, "deterministic": True, "force_col_wise": True},
}
_SYNONYMS = {
    "verbose": ("verbosity", "silent", "logging_level"),
    "force_col_wise": ("force_row_wise",),
    "random_state": SEED_NAMES,
}


def prepare_to_fit(estimator: Estimator, seed: int, threads: int) -> None:
    is_parallel = not _names(estimator).isdisjoint(THREAD_NAMES)
    for part in _parts(estimator):
        names, given = _names(part), part.get_params(deep=False)
        defaults = _library_defaults(part)
        if "random_state" in names:
            defaults["random_state"] = short_seed(seed)
        changes = {
            name: value
            for name, value in defaults.items()
            if all(given.get(other) is None for other in (name, *_SYNONYMS.get(name, ())))
        }
        own_threads = 1 if is_parallel and part is not estimator else threads
        part.set_params(**changes, **dict.fromkeys(names.intersection(THREAD_NAMES), own_threads))


def prepare_to_predict(estimator: Estimator) -> None:
    """We share blocks of rows among threads ourselves, and a forest then sums in one order."""
    for part in _parts(estimator):
        if "n_jobs" in part.get_params(deep=False):
            part.set_params(n_jobs=1)


def _names(estimator: Estimator) -> frozenset[str]:
    """From the signature, since CatBoost's `get_params` has only those that were given."""
    return accepted_names(estimator.__class__)


def _parts(estimator: Estimator) -> list[Estimator]:
    """The estimator and those within it, as far as they have scikit-learn's parameters."""

    def has_parameters(value: Any) -> bool:
        return hasattr(value, "set_params") and not isinstance(value, type)

    if not has_parameters(estimator):
        return []
    return [estimator, *filter(has_parameters, estimator.get_params(deep=True).values())]


def _library_defaults(estimator: Estimator) -> dict[str, object]:
    libraries = (base.__module__.partition(".")[0] for base in type(estimator).__mro__)
    return next((dict(_LIBRARY_DEFAULTS[own]) for own in libraries if own in _LIBRARY_DEFAULTS), {})
