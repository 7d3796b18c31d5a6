"""Validity notes: reasons to read a result with care, each shown only when it applies."""

from collections.abc import Iterator, Sequence

import numpy as np

from wilt_exp.base.arrays import Ints
from wilt_exp.config.settings import Settings
from wilt_exp.data.dataset import Dataset
from wilt_exp.data.splits import Partition
from wilt_exp.data.units import twin_labels
from wilt_exp.evaluation.bootstrap import LEAST_UNITS
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.study import Conclusion
from wilt_exp.record.findings import Testing
from wilt_exp.record.results import Trial

_SHARE_SHIFT = 0.1
_INPUT_SHIFT = 0.2
_RISE = 1.1
_SAMPLE = 2000
_LISTED = 5


def validity_notes(conclusion: Conclusion, results: Results, testing: Testing) -> list[str]:
    kept, first = conclusion.kept, conclusion.assessed[0]
    prepared, tested = results.prepared(first), testing.side == "test"
    splits = [results.prepared(fold).rows for fold in conclusion.assessed] if tested else []
    return [
        *prepared.dataset.caveats,
        *_protocol(results.prepared(kept), results.settings(kept)),
        *_clipping(results.prepared(kept)),
        *_unequal_choice(results),
        *_overlap(prepared.dataset, splits),
        *(_shift(prepared) if len(splits) == 1 else ()),
        *_classes(prepared.dataset.classes, testing),
        *(_rise(kept.best_trial) if kept.best_trial else ()),
        *(_independence(prepared) if tested else ()),
        *([] if kept.model.decision.calibrated else [_uncalibrated(testing)]),
    ]


def _protocol(prepared: Prepared, settings: Settings) -> Iterator[str]:
    removed = prepared.rows.removed
    if settings.cleaning.remove_from == "all":
        yield (
            f"Cleaning came before the split and removed {removed:,} rows, so hard rows may be "
            "missing from those that were held out."
        )
    elif settings.cleaning.fences_from == "all":
        yield f"The fences that removed {removed:,} training rows were learned on all rows."
    if settings.loss.weights_from == "all":
        yield f"Class weights were counted on all {len(prepared.dataset.y) - removed:,} rows."


def _clipping(prepared: Prepared) -> Iterator[str]:
    clipped = prepared.frame.transform.clipped
    ranges = [f"{name} to [{low:.4g}, {high:.4g}]" for name, (low, high) in clipped.items()]
    if len(ranges) > _LISTED:
        ranges[_LISTED:] = [f"{len(ranges) - _LISTED:,} more"]
    if ranges:
        yield (
            "A few extreme values would flatten the others, so inputs are clipped: "
            f"{', '.join(ranges)}. features.clip=false keeps them."
        )


def _unequal_choice(results: Results) -> Iterator[str]:
    """Choosing an epoch, a size or a pruning on validation rows flatters the score on them."""
    models = (arm.settings.model for arm in results.plan.arms)
    choices = [(model.capabilities.curves, bool(model.needs_validation)) for model in models]
    if len(set(choices)) > 1:
        yield (
            "Arms differ in what they choose on validation rows (epoch, size or pruning), which "
            f"flatters {choices.count(max(choices)):,} of the {len(choices):,} in a ranking there."
        )


def _overlap(dataset: Dataset, splits: Sequence[Partition]) -> Iterator[str]:
    def shared(labels: Ints) -> int:
        seen = (labels[np.concatenate([own.train, own.val])] for own in splits)
        return sum(
            int(np.isin(labels[s.test], own).sum()) for s, own in zip(splits, seen, strict=True)
        )

    tested = sum(len(own.test) for own in splits)
    if twins := shared(dataset.twins if dataset.unused is None else twin_labels(dataset.x)):
        yield (
            f"{twins:,} of {tested:,} test rows have the same inputs as a training or "
            "validation row."
        )
    if dataset.groups is not None and (neighbours := shared(dataset.groups)):
        yield (
            f"{neighbours:,} of {tested:,} test rows share a group or site with rows that the "
            "model learned from, so the result is likely too high for new places."
        )


def _shift(prepared: Prepared) -> Iterator[str]:
    dataset, rows = prepared.dataset, prepared.rows
    train, test = (
        np.bincount(dataset.y[own], minlength=len(dataset.classes)) / len(own)
        for own in (rows.train, rows.test)
    )
    # From the end, so that of two classes the positive one is named.
    gaps = np.abs(train - test).round(9)
    worst = len(gaps) - 1 - int(gaps[::-1].argmax())
    if gaps[worst] > max(_SHARE_SHIFT, 1.5 / np.sqrt(len(rows.test))):
        yield (
            f"Class shares shift: {dataset.classes[worst]} is {train[worst]:.1%} of the training "
            f"rows and {test[worst]:.1%} of the test rows."
        )
    # Rows that are drawn one by one differ only by chance.
    if rows.method == "official" or rows.groups is not None:
        yield from _input_shift(prepared, int(np.argmax(np.minimum(train, test))))


def _input_shift(prepared: Prepared, label: int) -> Iterator[str]:
    """Within one class, so that a shift of class shares does not pass for one of inputs."""
    dataset, numeric = prepared.dataset, prepared.frame.transform.numeric
    own = (rows[dataset.y[rows] == label] for rows in (prepared.rows.train, prepared.rows.test))
    train, test = (dataset.x[rows[:: len(rows) // _SAMPLE + 1]] for rows in own)
    if not numeric or not len(test):
        return
    from scipy.stats import ks_2samp

    # A missing value counts as the largest, so that a shift in their number shows too.
    train, test = (np.nan_to_num(own[:, numeric], nan=np.inf) for own in (train, test))
    distances = ks_2samp(train, test, method="asymp").statistic
    # The two-sample test's critical value at 0.1%, divided among the inputs.
    chance = np.sqrt(np.log(2000 * len(numeric)) / 2 * (1 / len(train) + 1 / len(test)))
    if max(distances) > max(_INPUT_SHIFT, chance):
        yield (
            f"Inputs shift: within class {dataset.classes[label]}, "
            f"{dataset.inputs[numeric[np.argmax(distances)]].name} differs between training and "
            f"test rows (Kolmogorov–Smirnov distance {max(distances):.2f})."
        )


def _classes(classes: tuple[str, ...], testing: Testing) -> Iterator[str]:
    actual, predicted = np.sum(testing.confusion, axis=1), np.sum(testing.confusion, axis=0)
    if never := [
        f"{name} ({n:,} rows)"
        for name, n, p in zip(classes, actual, predicted, strict=True)
        if n and not p
    ]:
        yield f"Never predicted: {', '.join(never)}."
    if absent := [name for name, count in zip(classes, actual, strict=True) if not count]:
        yield (
            f"Not evaluated, with 0 held-out rows: {', '.join(absent)}. A class with one group or "
            "site always stays in training."
        )
    if (testing.groups or LEAST_UNITS) < LEAST_UNITS:
        yield (
            f"The held-out rows come from only {testing.groups} of the groups, too few for an "
            "interval. split.folds tests every group."
        )
    if testing.side != "test":
        rows = "validation" if testing.side == "val" else "training"
        yield (
            f"There are no test rows: the analysis is of {testing.rows:,} {rows} rows, "
            "and reads too high."
        )


def _rise(trial: Trial) -> Iterator[str]:
    best, last = trial.best.get("val/loss", 0), trial.last.get("val/loss", 0)
    if best and last > _RISE * best:
        yield (
            f"Validation loss rose from {best:.3f} at epoch {trial.best_epoch} to {last:.3f} at "
            f"epoch {trial.epochs}; the best epoch is kept."
        )


def _independence(prepared: Prepared) -> Iterator[str]:
    if prepared.rows.groups is None and prepared.dataset.groups is None:
        yield (
            f"The {len(prepared.dataset.y):,} rows have no groups, so spatial dependence is "
            "untested: neighbours may lie on both sides of the split."
        )


def _uncalibrated(testing: Testing) -> str:
    return (
        f"Scores are not calibrated (Brier score {testing.metrics['brier']:.3f}): read them as "
        "a ranking, not as probabilities."
    )
