"""What growing neurons shows: error by size, and how often each size wins."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import cast

from wilt_exp.base.arrays import Keys
from wilt_exp.base.charts import line, points
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour, label
from wilt_exp.config.settings import Settings
from wilt_exp.experiments.ranking import grouped, undefined_last
from wilt_exp.record.results import Result, Trial

SIZE = "model.hidden"


def grows(settings: Settings) -> bool:
    return getattr(settings.model, "hidden", None) == "auto"


def grown_sizes(settings: Settings) -> list[int]:
    """The sizes that compete; none if the size is given, or the model has none."""
    if not grows(settings):
        return []
    return sorted({size_of(changes) for changes in settings.model.trials(settings.seed)})


def size_of(changes: Keys) -> int:
    return cast(int, changes[SIZE])


def size_elements(result: Result, settings: Settings) -> list[Element]:
    if not grown_sizes(settings) or "val" not in result.model.metrics:
        return []
    by_size = grouped(result.trials, lambda trial: size_of(trial.changes))
    best = [min(own, key=lambda trial: undefined_last(trial.best["val/loss"])) for own in by_size]
    sizes = [size_of(trial.changes) for trial in best]
    every_size = [size_of(trial.changes) for trial in result.trials]
    traces = [
        points("every start, validation", every_size, _losses(result.trials, "val"), colour(1)),
        line("training", sizes, _losses(best, "train"), colour(0), markers=True),
        line("validation", sizes, _losses(best, "val"), colour(1), markers=True),
    ]
    rows: list[list[Cell]] = [
        [
            size,
            t.best["train/loss"],
            t.best["val/loss"],
            t.best_epoch,
            "selected" * result.is_model(t),
        ]
        for size, t in zip(sizes, best, strict=True)
    ]
    note = "Each size's best start, at its best epoch."
    return [
        Chart(
            "Error by size",
            traces,
            axes("hidden neurons", "loss", xaxis={"tickvals": sizes[:: len(sizes) // 20 + 1]}),
            note,
        ),
        Table("Error by size", ["neurons", "train loss", "val loss", "best epoch", ""], rows, note),
    ]


def winning_sizes(repeats: Sequence[Result], settings: Settings) -> dict[int, int]:
    """How often each size was selected; empty where there was no such choice."""
    wins = Counter(own.best_trial.changes.get(SIZE) for own in repeats if own.best_trial)
    return {} if settings.model.averages else {size: wins[size] for size in grown_sizes(settings)}


def larger_sizes_advice(lead: str, settings: Settings) -> str:
    """For when the largest size wins. `lead` begins the sentence."""
    *_, before, largest = grown_sizes(settings)
    step = f" model.step={largest - before}" * (largest - before > 1)
    return (
        f"{lead}, so a larger one may do better. To try more, run it anew with "
        f"model.max_hidden={2 * largest}{step}."
    )


def _losses(trials: Sequence[Trial], side: str) -> list[float]:
    return [trial.best[f"{side}/loss"] for trial in trials]


def wins_elements(wins: Mapping[str, Mapping[int, int]]) -> list[Element]:
    """`wins` is by arm."""
    if not wins:
        return []
    title, sizes = (
        "How often each size wins",
        sorted({size for own in wins.values() for size in own}),
    )
    bars = [
        {
            "type": "bar",
            "name": label(arm),
            "x": list(own),
            "y": list(own.values()),
            "marker": {"color": colour(n)},
        }
        for n, (arm, own) in enumerate(wins.items())
    ]
    rows: list[list[Cell]] = [
        [arm, *(own.get(size, 0) for size in sizes)] for arm, own in wins.items()
    ]
    return [
        Chart(
            title, bars, axes("hidden neurons", "splits won", xaxis={"dtick": len(sizes) // 20 + 1})
        ),
        Table(title, ["neurons", *map(str, sizes)], rows),
    ]
