"""The `model` section of a portfolio."""

import importlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np
from pydantic import InstanceOf

from wilt_exp.base.errors import UserError
from wilt_exp.evaluation.calibration import is_enough_to_calibrate
from wilt_exp.models.auto.folds import Fold, inner_folds
from wilt_exp.models.auto.member import Effort, Member
from wilt_exp.models.auto.pieces import Piece
from wilt_exp.models.family import Capabilities, Family, Fit, HeldOut, Job, Monitor
from wilt_exp.models.library_calls import one_blas_thread


@dataclass(frozen=True, kw_only=True)
class Auto(Family):
    effort: Effort
    members: tuple[InstanceOf[Member], ...]
    """Those that suit the table take part."""

    capabilities: ClassVar[Capabilities] = Capabilities(missing_values=True, inner_folds=True)

    def __post_init__(self) -> None:
        if not self._invited:
            raise UserError(f"model.members has none for model.effort={self.effort}. Add one.")

    @cached_property
    def deciding_text(self) -> str:
        return json.dumps([self.family, self.effort, [own.deciding_texts for own in self._invited]])

    @property
    def code(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(path for own in self._invited for path in own.code))

    def check(self, job: Job) -> None:
        if not self._fitted_members(job):
            reasons = "; ".join(f"{name}: {why}" for name, why in self._left_out(job).items())
            raise UserError(f"No member suits this table ({reasons}). Add one to model.members.")

    def workload(self, job: Job) -> float:
        return 1.0

    def warm_up(self, job: Job) -> None:
        importlib.import_module("scipy.optimize")
        fold = self._folds(job)[0]
        for member in self._fitted_members(job):
            own = member.job(job, fold.prepared_for(member)[1], job.seed)
            own.model.warm_up(own)

    def pieces(self, job: Job) -> int:
        return len(self._pieces(job))

    def fit_pieces(self, job: Job, numbers: Sequence[int], monitor: Monitor) -> None:
        from wilt_exp.models.auto.fitting import PieceFitter

        pieces = self._pieces(job)
        PieceFitter(job, [pieces[number] for number in numbers], monitor).fit(keep_all=True)

    def fit(self, job: Job, monitor: Monitor) -> Fit:
        from wilt_exp.models.auto.blending import Blend
        from wilt_exp.models.auto.fitting import PieceFitter
        from wilt_exp.models.auto.standings import leaderboard_of

        members, pieces = self._fitted_members(job), self._pieces(job)
        fitted = PieceFitter(job, pieces, monitor).fit()
        by_member = {m.name: [fitted[own] for own in pieces if own.member is m] for m in members}
        blend = Blend(self._folds(job), by_member, job.row_weights)
        with one_blas_thread():
            kept = compress(members, blend.weights)
            # No temperature undoes a member's own class weights.
            is_unweighted = all(member.loss.weights == "none" for member in kept)
            is_enough = is_enough_to_calibrate(blend.y, blend.units, job.class_weights)
            return Fit(
                classifier=blend.classifier(),
                held_out=HeldOut(blend.y, blend.scores),
                calibrated=is_unweighted and is_enough,
                leaderboard=leaderboard_of(blend, members, self._left_out(job)),
            )

    @property
    def _invited(self) -> list[Member]:
        return [member for member in self.members if self.effort in member.terms.efforts]

    def _left_out(self, job: Job) -> dict[str, str]:
        return {own.name: reason for own in self._invited if (reason := own.obstacle(job))}

    def _fitted_members(self, job: Job) -> list[Member]:
        return [member for member in self._invited if not member.obstacle(job)]

    def _folds(self, job: Job) -> list[Fold]:
        return inner_folds(job.problem, self.effort, job.seed)

    def _pieces(self, job: Job) -> list[Piece]:
        """A piece's seed depends on its fold alone, so one member does not disturb another."""
        folds = self._folds(job)
        seeds = np.random.SeedSequence(job.seed).generate_state(len(folds)).tolist()
        return [
            Piece(member=member, fold=fold, seed=seeds[number], name=f"{place}-{number}")
            for place, member in enumerate(self._fitted_members(job))
            for number, fold in enumerate(folds)
        ]
