"""What a study found, as DataFrames: its ranking, its arms and their paired tests."""

from collections.abc import Sequence

import pandas as pd

from wilt_exp.base.arrays import Json
from wilt_exp.base.documents import flattened
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import title
from wilt_exp.evaluation.metrics import LOWER_IS_BETTER
from wilt_exp.record.results import Result
from wilt_exp.record.sweep import unseeded

_PAIRED_NAMES, _PAIRED_FIGURES = ["arm", "against", "metric"], ["difference", "low", "high", "p"]


def ranking_frame(found: Json, results: Sequence[Result]) -> pd.DataFrame:
    if "search" in found:
        return _candidates(found["search"]["metric"], results)
    if "ranking" not in found:
        instead = "This study has arms and paired." if "arms" in found else "See its trials."
        raise UserError(f"Only a sweep or a search has a ranking. {instead}")
    metric, leagues = found["ranking"]["metric"], found["ranking"]["leagues"]
    rows = [
        {"league": number, "rank": None if pd.isna(own["val_mean"]) else rank}
        for number, league in enumerate(leagues, 1)
        for rank, own in enumerate(league, 1)
    ]
    standings = [own for league in leagues for own in league]
    figures = pd.DataFrame(standings).drop(columns=["keys", "runs"]).astype(float)
    return _side_by_side(
        pd.DataFrame(rows).astype({"rank": "Int64"}),
        pd.DataFrame([own["keys"] for own in standings]),
        pd.DataFrame({"runs": [own["runs"] for own in standings], "metric": metric}),
        figures,
    )


def arms_frame(found: Json) -> pd.DataFrame:
    arms = _of_repeats(found, "arms")
    names = [title(own["keys"]) or "default" for own in arms]
    keys = pd.DataFrame([own["keys"] for own in arms]).drop(columns="arm", errors="ignore")
    figures = pd.DataFrame(list(map(_figures, arms)), dtype=float)
    return _side_by_side(keys, figures).set_axis(pd.Index(names, name="arm"))


def paired_frame(found: Json) -> pd.DataFrame:
    frame = pd.DataFrame(_of_repeats(found, "paired"), columns=[*_PAIRED_NAMES, *_PAIRED_FIGURES])
    return frame.astype(dict.fromkeys(_PAIRED_FIGURES, float))


def _of_repeats(found: Json, name: str) -> list[Json]:
    if name not in found:
        is_ranked = "ranking" in found or "search" in found
        raise UserError(
            f"Only a study over repeated splits has {name}: add study=repeated_validation."
            + (" This record has a ranking." if is_ranked else "")
        )
    return found[name]


def _figures(arm: Json) -> Json:
    intervals, spread = flattened(arm["interval"]), flattened(arm.get("spread", {}))
    figures: Json = {}
    for metric, mean in flattened(arm["test"]).items():
        low, high = intervals.get(metric, (None, None))
        values = {"test": mean, "low": low, "high": high, "sd": spread.get(metric)}
        figures |= {f"{name}/{metric}": value for name, value in values.items()}
    return figures | flattened(arm["val"], "val/") | flattened(arm["train"], "train/")


def _candidates(metric: str, results: Sequence[Result]) -> pd.DataFrame:
    """Those that finished on every draw of the validation rows."""
    draws: dict[int, list[Result]] = {}
    for result in results:
        draws.setdefault(result.entry.place["candidate"], []).append(result)
    finished = [own for own in draws.values() if all(r.status == "finished" for r in own)]
    values = pd.DataFrame([[r.metric("val", metric) for r in own] for own in finished], dtype=float)
    figures = {"val_mean": values.mean(axis=1), "val_sd": values.std(axis=1)}
    frame = _side_by_side(
        pd.DataFrame([unseeded(own[0].entry.labels) for own in finished]),
        pd.DataFrame({"runs": list(map(len, finished)), "metric": metric, **figures}),
    )
    ascending = metric in LOWER_IS_BETTER
    ranked = frame.sort_values("val_mean", ascending=ascending, kind="stable", ignore_index=True)
    return _side_by_side(pd.DataFrame({"rank": ranked.index + 1}), ranked)


def _side_by_side(*frames: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(frames, axis=1)
