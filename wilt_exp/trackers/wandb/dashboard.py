"""The dashboard's layout. Its panels are chosen from what the runs log, so none is empty."""

import re
from collections.abc import Iterable, Sequence

from wilt_exp.base.arrays import Json
from wilt_exp.trackers.trials import BAND
from wilt_exp.trackers.views import EPOCH, STUDY, RunView

_COMPARED = ("val/loss", "val/macro_f1", "test/accuracy", "test/macro_f1", "test/roc_auc")


def dashboard(runs: Sequence[RunView]) -> dict[str, list[Json]]:
    """By section, each panel's class in wandb-workspaces and its options. The page is last."""
    page, trials = runs[-1], [run for run in runs if run.key != STUDY]
    answer = re.sub(r"([^\w\s])", r"\\\1", page.notes, flags=re.ASCII)
    sections = {
        "Answer": [_panel("MarkdownPanel", markdown=answer)] if answer else [],
        "Curves": _curves(trials),
        "Charts": [_media(key) for key in page.charts],
        "Tables": [_panel("WeavePanelSummaryTable", table_name=key) for key in page.tables],
        "Trials": [*_bars(trials), *map(_media, _names(run.charts for run in trials))]
        if len(runs) > 1
        else [],
    }
    return {name: panels for name, panels in sections.items() if panels}


def _curves(runs: Sequence[RunView]) -> list[Json]:
    logged = _names(run.history for run in runs)
    bands = {name: [f"{name}_{end}" for end in BAND] for name in logged if name != EPOCH}
    ends = {end for own in bands.values() for end in own}
    lines = {name: [name] for name in bands if name not in ends}
    if len(runs) == 1 and "val/loss" in logged:
        lines = {
            "train/loss and val/loss": [lines.pop(n)[0] for n in ("train/loss", "val/loss")]
        } | lines
    lines |= {
        f"{name} with its middle 80%": [name, *own]
        for name, own in bands.items()
        if own[0] in logged
    }
    return [
        _panel("LinePlot", title=title, x=EPOCH, y=names, max_runs_to_show=len(runs))
        for title, names in lines.items()
    ]


def _bars(runs: Sequence[RunView]) -> list[Json]:
    logged = _names(run.summary for run in runs)
    return [
        _panel("BarPlot", title=name, metrics=[name], max_runs_to_show=len(runs))
        for name in _COMPARED
        if name in logged
    ]


def _media(key: str) -> Json:
    return _panel("MediaBrowser", media_keys=[key], num_columns=1 if key.startswith(STUDY) else 2)


def _panel(kind: str, **options: object) -> Json:
    return {"kind": kind, "options": options}


def _names(mappings: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for mapping in mappings for name in mapping))
