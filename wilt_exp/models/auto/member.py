"""One entry of a portfolio, and the tables that it suits."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias, get_args

import numpy as np

from wilt_exp.base.arrays import Json
from wilt_exp.base.errors import UserError
from wilt_exp.base.sections import Count, Section, Texts
from wilt_exp.data.dataset import Dataset
from wilt_exp.data.features import Features
from wilt_exp.models.family import Family, Job, Problem
from wilt_exp.models.training import Loss, Optimizer, Trainer

Effort: TypeAlias = Literal["low", "medium", "high"]


@dataclass(frozen=True, kw_only=True)
class Terms(Section):
    """The keys of `model.members.NAME` that say when it takes part, and how it is shown."""

    alone: Texts = ()
    """The overrides that its sections came from."""
    readable: bool = False
    efforts: tuple[Effort, ...] = get_args(Effort)
    least_rows: Count | None = None
    most_rows: Count | None = None
    most_columns: Count | None = None
    most_classes: Count | None = None

    @property
    def free_keys(self) -> tuple[str, ...]:
        return ("alone",)


@dataclass(frozen=True, kw_only=True)
class Member:
    name: str
    terms: Terms
    features: Features
    model: Family
    loss: Loss
    optimizer: Optimizer | None
    trainer: Trainer
    code: tuple[str, ...]
    """The import paths that its sections name."""

    @property
    def deciding_texts(self) -> list[str]:
        sections = (own for own in vars(self).values() if isinstance(own, Section))
        return [self.name, *(own.deciding_text for own in sections)]

    def obstacle(self, whole: Job) -> str | None:
        """Why it is left out on this table, if it is."""
        problem, terms = whole.problem, self.terms
        rows = len(problem.y_train)
        if rows < (terms.least_rows or 0):
            return f"fewer than {terms.least_rows:,} rows"
        limits = {
            "rows": (rows, terms.most_rows),
            "columns": (self._columns(problem), terms.most_columns),
            "classes": (len(problem.classes), terms.most_classes),
        }
        for name, (count, most) in limits.items():
            if most and count > most:
                return f"over {most:,} {name}"
        try:
            self.features.check(problem.columns)
            job = self.job(whole, problem, whole.seed)
            job.model.check(job)
        except UserError as refusal:
            return str(refusal).partition(". ")[0].rstrip(".")
        return None

    def job(self, whole: Job, problem: Problem, seed: int) -> Job:
        """Its class weights multiply those of the whole."""
        own_weights = self.loss.class_weights(problem.classes, problem.class_counts)
        threads = min(self.trainer.threads or whole.trainer.cores, whole.trainer.cores)
        return replace(
            whole,
            problem=problem,
            model=self._suited_to(whole.problem),
            loss=self.loss,
            optimizer=self.optimizer,
            trainer=replace(self.trainer, threads=threads),
            seed=seed,
            class_weights=whole.class_weights * own_weights,
        )

    def _columns(self, problem: Problem) -> int:
        """A family that takes no category codes has a column for each category."""
        if self.model.takes_missing_values:
            return len(problem.columns)
        return sum(len(own.categories) if own.categories else 1 for own in problem.columns)

    def _suited_to(self, problem: Problem) -> Family:
        """With values for the keys that were left null, such as `model.hidden`."""
        table = Dataset(
            name="",
            inputs=problem.columns,
            target="",
            classes=problem.classes,
            x=problem.x_train,
            y=problem.y_train,
            source_rows=np.arange(len(problem.y_train)),
        )
        defaults: Json = self.model.defaults_for(table)
        return replace(self.model, **{key.removeprefix("model."): v for key, v in defaults.items()})


@contextmanager
def blaming_member(name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"In model.members.{name}: {error}") from error
