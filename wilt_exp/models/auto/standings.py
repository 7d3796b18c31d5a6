"""Drawing up the leaderboard of a blend."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wilt_exp.base.arrays import Floats, Ints
from wilt_exp.evaluation.decision import Decision
from wilt_exp.evaluation.metrics import label_metrics, scored_classes
from wilt_exp.evaluation.permutation import Answers, accuracy_p
from wilt_exp.evaluation.statistics import holm
from wilt_exp.models.auto.blending import Blend
from wilt_exp.models.auto.member import Member
from wilt_exp.models.leaderboard import Leaderboard, Standing


def leaderboard_of(
    blend: Blend, members: Sequence[Member], left_out: dict[str, str]
) -> Leaderboard:
    standings = [
        Standing(
            name=member.name,
            weight=float(weight),
            metrics=_metrics(blend.y, scores),
            seconds=sum(piece.seconds for piece in blend.pieces[member.name]),
            overrides=list(member.terms.alone),
        )
        for member, weight, scores in zip(members, blend.weights, blend.member_scores, strict=True)
    ]
    readable = [n for n, member in enumerate(members) if member.terms.readable and len(blend.y)]
    whole = _answers(blend, blend.unflattered_scores)
    p_values = [accuracy_p(whole, _answers(blend, blend.member_scores[n])) for n in readable]
    for place, p in zip(readable, holm(p_values).tolist(), strict=True):
        standings[place] = replace(standings[place], p=p)
    return Leaderboard(
        whole=Standing(
            name="the whole",
            weight=1.0,
            metrics=_metrics(blend.y, blend.unflattered_scores),
            seconds=sum(own.seconds for own in standings),
            overrides=[],
        ),
        members=sorted(standings, key=lambda own: (-own.weight, own.metrics.get("brier", 0))),
        left_out=left_out,
        folds=len(blend.folds) if len(blend.y) else 0,
        rows=len(blend.y),
    )


def _metrics(y: Ints, scores: Floats) -> dict[str, float]:
    if not len(y):
        return {}
    classes = scores.shape[1]
    by_label = label_metrics(y, Decision().classify(scores), classes)
    squared_errors = sum((scores[:, own] - (y == own)) ** 2 for own in scored_classes(classes))
    return {
        "accuracy": float(by_label["accuracy"]),
        "macro_f1": float(by_label["macro_f1"]),
        "log_loss": float(-np.log(scores[np.arange(len(y)), y]).mean()),
        "brier": float(np.mean(squared_errors)),
    }


def _answers(blend: Blend, scores: Floats) -> Answers:
    return Answers(blend.y, Decision().classify(scores)[None], scores[None], blend.units)
