"""A job in LightGBM's terms."""

from contextlib import nullcontext
from typing import TYPE_CHECKING

import lightgbm
import numpy as np

from wilt_exp.base.arrays import Bools, Floats, Json
from wilt_exp.models.boosting.conversion import converted
from wilt_exp.models.boosting.curves import Validation, starting_figures
from wilt_exp.models.boosting.threads import ThreadChooser
from wilt_exp.models.family import Job
from wilt_exp.models.tree_ensemble import TreeEnsemble

if TYPE_CHECKING:
    from wilt_exp.models.boosting.family import Boosting

_VALUES_PER_THREAD = 250_000
"""With fewer, threads cost LightGBM more than they save."""
_FIXED = {
    "verbosity": -1,
    # Together these three give the same trees for any number of threads.
    "deterministic": True,
    "force_col_wise": True,
    "is_enable_sparse": False,
    # Our trees test one category against the rest, however many there are.
    "max_cat_to_onehot": 2**31 - 1,
    "bagging_freq": 1,
    # In MB. Many leaves on many inputs would otherwise take gigabytes.
    "histogram_pool_size": 1024,
}


class Booster:
    """LightGBM's model of one job, as it grows."""

    def __init__(self, model: "Boosting", job: Job) -> None:
        problem = self._problem = job.problem
        self._weights = job.row_weights
        self._categorical: Bools = np.array([c.categories is not None for c in problem.columns])
        self._validation = Validation(problem, self._weights)
        parameters = _parameters(model, job)
        self._round = ThreadChooser().round if parameters["num_threads"] > 1 else nullcontext
        training = lightgbm.Dataset(
            problem.x_train,
            problem.y_train,
            weight=self._weights[problem.y_train],
            categorical_feature=np.flatnonzero(self._categorical).tolist(),
            params=parameters,
        )
        self.lightgbm = lightgbm.Booster(parameters, training)
        if len(problem.y_val):
            held_out = training.create_valid(problem.x_val, problem.y_val, params=parameters)
            self.lightgbm.add_valid(held_out, "val")

    @property
    def tree_count(self) -> int:
        """A round that finds no test adds no trees, unless it is the first."""
        return self.lightgbm.num_trees()

    def starting_figures(self) -> dict[str, float]:
        return starting_figures(self._problem, self._weights)

    def add_round(self) -> dict[str, float]:
        """Returns the curves' values after it."""
        with self._round():
            self.lightgbm.update()
            return self._figures()

    def _figures(self) -> dict[str, float]:
        figures = {"train/loss": float(self.lightgbm.eval_train()[0][2])}

        def measure(scores: Floats, _: lightgbm.Dataset) -> list[tuple[str, float, bool]]:
            figures.update(self._validation.figures(scores))
            return []

        # Only a metric of one's own gets to see the scores that LightGBM keeps up to date.
        self.lightgbm.eval_valid(measure)
        return figures

    def trees(self) -> TreeEnsemble:
        text = self.lightgbm.model_to_string()
        return converted(text, self._categorical, len(self._problem.classes))


def _parameters(model: "Boosting", job: Job) -> Json:
    x, classes = job.problem.x_train, len(job.problem.classes)
    objective: Json = {"objective": "binary"}
    if classes > 2:
        objective = {"objective": "multiclass", "num_class": classes}
    return {
        **_FIXED,
        **objective,
        "learning_rate": model.learning_rate,
        # It reserves room for all leaves in every tree, whether they can grow or not.
        "num_leaves": min(model.most_leaves(len(x)), len(x)),
        "max_depth": model.max_depth or -1,
        "min_data_in_leaf": model.min_cases,
        "lambda_l2": model.l2,
        "bagging_fraction": model.row_share,
        "feature_fraction_bynode": model.input_share,
        "extra_trees": model.draws_thresholds(len(x)),
        # Ours may be too large for LightGBM's 32 bits.
        "seed": int(np.random.default_rng(job.seed).integers(2**31)),
        "num_threads": min(job.trainer.cores, max(1, x.size // _VALUES_PER_THREAD)),
    }
