"""Giving a result of an older record what it did not store: its key, its split and its code."""

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakSet

import numpy as np

from wilt_exp.base.tensors import unpack
from wilt_exp.config.sweep import Arm
from wilt_exp.experiments.identity import Conflict
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import Prepared
from wilt_exp.models.saved import Model
from wilt_exp.record.batches import Batches, Packed
from wilt_exp.record.models import model_parts
from wilt_exp.record.results import Result


class Restater:
    """Each result is checked against the data, so that old and new ones never differ in method."""

    def __init__(self, plan: Plan, arms: Sequence[Arm]) -> None:
        """`arms` are those of `plan` that go on with the record's, in its order."""
        self._arms, self._again = arms, Plan(plan.arms, plan.preparer)
        self._checked: WeakSet[Prepared] = WeakSet()

    def __call__(self, old: Result, batches: Batches) -> Packed:
        entry, arm = old.entry, self._arms[old.entry.arm]
        for name in ("seed", "val_seed"):
            if f"split.{name}" in entry.changes and getattr(arm.settings.split, name):
                raise Conflict(f"a split.{name} other than 0 now gives a study other splits")
        selection = self._again.add(arm, entry.changes, place=entry.place)
        result = replace(old, entry=replace(entry, key=selection.entry.key))
        if old.selected is None:
            return Packed(result, [])
        prepared = self._again.preparer.prepare(selection.settings)
        self._check_split(old, batches, prepared)
        if selection.code:
            self._check_code(old, batches, prepared)
        selected = replace(old.selected, row_table=prepared.data.row_table, code=selection.code)
        tests = batches.homes[entry.key].predictions
        rows = prepared.rows.test.astype(np.int32)
        tests = {side: replace(own, rows=rows) for side, own in tests.items()}
        return Packed(replace(result, selected=selected), [], prepared.packed, tests)

    def _check_split(self, old: Result, batches: Batches, prepared: Prepared) -> None:
        if old.model.row_keys != prepared.row_keys:
            raise Conflict("its rows are now split in another way")
        if prepared in self._checked:
            return
        self._checked.add(prepared)
        then, now = (unpack(blob)[1] for blob in (batches.frame(old), prepared.packed.frame))
        if then.keys() != now.keys():
            raise Conflict("its inputs are now transformed in another way")

    def _check_code(self, old: Result, batches: Batches, prepared: Prepared) -> None:
        if test := batches.predictions(old):
            model = Model.from_parts(model_parts(batches, old), trust_code=True)
            if not np.allclose(
                model.scores(prepared.dataset.x[prepared.rows.test]), test.scores, atol=1e-4
            ):
                raise Conflict("its models now give other scores, so their code has changed")
