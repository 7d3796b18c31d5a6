"""Keys that take effect only beside certain others, as `loss.gamma` does with `loss=focal`.

Such a key may stand in any file, as a default. Typed where it has no effect, it is refused.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wilt_exp.base.user_code import locate_callable, parameter_names
from wilt_exp.config.settings import Settings
from wilt_exp.data.dataset import Dataset


@dataclass(frozen=True)
class Case:
    """What a fit is given."""

    settings: Settings
    dataset: Dataset

    def __getitem__(self, key: str) -> Any:
        """None for a key that this option of the section does not have."""
        section, _, name = key.partition(".")
        return getattr(getattr(self.settings, section), name, None)

    @property
    def split_method(self) -> str:
        return self.settings.split.method(self.dataset)


@dataclass(frozen=True)
class _Rule:
    keys: tuple[str, ...]
    is_idle: Callable[[Case], bool]
    reason: str
    """It follows "KEY has no effect", and ends with the remedy."""


def _has_no_table(*kinds: str) -> Callable[[Case], bool]:
    def lacks(case: Case) -> bool:
        from wilt_exp.data.tables.reading import kind_of

        paths = filter(None, (case["data.path"], case["data.test_path"]))
        return case["data.source"] == "file" and all(kind_of(Path(p)) not in kinds for p in paths)

    return lacks


def _has_labels(*, as_vectors: bool) -> Callable[[Case], bool]:
    def has(case: Case) -> bool:
        if case["data.source"] != "raster":
            return False
        from wilt_exp.data.raster.bands import find_images
        from wilt_exp.data.raster.vectors import vector_layers

        return bool(vector_layers(find_images([case["data.labels"]])[0])) == as_vectors

    return has


_RULES = (
    _Rule(("data.sheet",), _has_no_table("workbook"), "without a workbook. Drop it"),
    _Rule(
        ("data.separator", "data.encoding"),
        _has_no_table("text", "arff"),
        "on a workbook or Parquet. Drop it",
    ),
    _Rule(("data.unlabelled",), _has_labels(as_vectors=True), "without a label raster. Drop it"),
    _Rule(("data.layer",), _has_labels(as_vectors=False), "on a label raster. Drop it"),
    _Rule(
        ("cleaning.factor",),
        lambda case: case["cleaning.fences_from"] is None,
        "without fences. Add cleaning=tukey",
    ),
    _Rule(
        ("split.size",),
        lambda case: case.split_method != "blocks",
        "without blocks. Add split=blocks",
    ),
    _Rule(
        ("split.test",),
        lambda case: case.split_method == "official",
        "beside a supplied test set. Drop it, or add split=stratified to pool all rows",
    ),
    _Rule(
        ("split.test",),
        lambda case: case["split.folds"] is not None,
        "with folds. Add split.folds=null",
    ),
    _Rule(
        ("split.val_seed",),
        lambda case: case["split.val"] == 0,
        "without validation rows. Set split.val above 0",
    ),
    _Rule(
        ("split.groups_bind",),
        lambda case: case.dataset.groups is None or case.split_method in ("group", "official"),
        "unless the data has groups and split is stratified, random or blocks. Choose one of those",
    ),
    _Rule(
        ("features.components",),
        lambda case: case["features.kind"] not in ("pca", "canonical"),
        "without components. Add features=pca or features=canonical",
    ),
    _Rule(
        ("features.whiten",),
        lambda case: case["features.kind"] != "pca",
        "without principal components. Add features=pca",
    ),
    _Rule(
        ("model.min_hidden", "model.max_hidden", "model.step"),
        lambda case: case["model.family"] == "shallow" and case["model.hidden"] != "auto",
        "on a network of one size. Add model.hidden=auto",
    ),
    _Rule(
        ("model.starts",),
        lambda case: (
            case["model.family"] == "shallow"
            and not (case["model.hidden"] == "auto" or case["model.ensemble"])
        ),
        "on a single network. Add model.hidden=auto or model.ensemble=true, or sweep seed",
    ),
    _Rule(
        ("model.confidence",),
        lambda case: case["model.family"] == "tree" and case["model.pruning"] != "error_based",
        "on this pruning. Add model.pruning=error_based",
    ),
    _Rule(
        ("model.class_share",),
        lambda case: case["model.family"] == "tree" and case["model.pruning"] != "class_share",
        "on this pruning. Add model.pruning=class_share",
    ),
    _Rule(
        ("loss.gamma",),
        lambda case: case["loss.kind"] != "focal" or case["loss.target"] is not None,
        "on this loss. Add loss=focal",
    ),
    _Rule(
        ("loss.weights_from",),
        lambda case: case["loss.weights"] not in ("balanced", "sqrt"),
        "on weights that count no rows. Add loss.weights=balanced",
    ),
    _Rule(
        ("optimizer.l2", "optimizer.tolerance", "optimizer.fused"),
        lambda case: case["optimizer.kind"] == "adamw",
        "on AdamW, which has optimizer.weight_decay and trainer.patience. Add optimizer=lbfgs",
    ),
    _Rule(
        ("optimizer.lr", "optimizer.weight_decay", "optimizer.schedule"),
        lambda case: case["optimizer.kind"] == "lbfgs",
        "on L-BFGS, which sizes its own steps. Add optimizer=adamw",
    ),
    _Rule(
        ("optimizer.fused",),
        lambda case: case["optimizer.kind"] == "lbfgs" and case["model.family"] != "shallow",
        "except on model=shallow. Drop it",
    ),
)


def why_idle(key: str, cases: Iterable[Case]) -> str | None:
    """The end of a sentence if the key has no effect in any of the cases, else None."""
    reason = None
    for case in cases:
        rules = (rule for rule in _RULES if key in rule.keys and rule.is_idle(case))
        reason = next((rule.reason for rule in rules), None) or _why_not_passed(key, case)
        if reason is None:
            return None
    return reason


def _why_not_passed(key: str, case: Case) -> str | None:
    """The user's module gets only those keys of the built-in model that its signature names."""
    inherited: Mapping[str, Any] = case["model.inherited"] or {}
    name, target = key.removeprefix("model."), case["model.target"]
    if not key.startswith("model.") or name not in inherited or name == "best_by":
        return None
    if name in parameter_names(locate_callable(target, "model._target_")):
        return None
    return f"on {target}, which has no parameter {name}. Drop it"
