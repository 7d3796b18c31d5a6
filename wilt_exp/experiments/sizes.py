"""What growing neurons shows: error by size, and how often each size wins."""

from collections import Counter
from collections.abc import Mapping, Sequence

from wilt_exp.base.charts import line, points
from wilt_exp.base.elements import Cell, Chart, Element, Table, axes, colour, label
from wilt_exp.config.settings import Settings
from wilt_exp.experiments.ranking import grouped
from wilt_exp.experiments.results import Results
from wilt_exp.record.batches import Outcome

SIZE = "model.hidden"


def grown_sizes(settings: Settings) -> list[int]:
    """The sizes that compete; none if the size is given, or the model has none."""
    if getattr(settings.model, "hidden", None) != "auto":
        return []
    return sorted({changes[SIZE] for changes in settings.model.candidates(settings.seed)})


def size_elements(outcome: Outcome, results: Results) -> list[Element]:
    if not grown_sizes(results.settings(outcome)) or "val" not in outcome.metrics:
        return []
    trials = [results.rows[int(trial)] for trial in outcome.trials]
    best = [
        min(own, key=lambda row: row["val/loss"]) for own in grouped(trials, lambda row: row[SIZE])
    ]
    sizes = [row[SIZE] for row in best]
    traces = [
        points(
            "every start, validation",
            [r[SIZE] for r in trials],
            [r["val/loss"] for r in trials],
            colour(1),
        ),
        line("training", sizes, [row["train/loss"] for row in best], colour(0), markers=True),
        line("validation", sizes, [row["val/loss"] for row in best], colour(1), markers=True),
    ]
    mark = "selected" if len(outcome.chosen) == 1 else ""
    rows = [
        [r[SIZE], r["train/loss"], r["val/loss"], r["best_epoch"], mark if r["selected"] else ""]
        for r in best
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


def winning_sizes(outcomes: Sequence[Outcome], results: Results) -> dict[int, int]:
    """How often each size was selected; empty where there was no such choice."""
    settings = results.settings(outcomes[0])
    wins = Counter(outcome.trials[str(outcome.chosen[0])].get(SIZE) for outcome in outcomes)
    return {} if settings.model.averages else {size: wins[size] for size in grown_sizes(settings)}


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
