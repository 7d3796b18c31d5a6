"""Adding rounds until it is time to stop, and keeping the best."""

import numpy as np

from wilt_exp.models.boosting.booster import Booster
from wilt_exp.models.boosting.conversion import first_trees
from wilt_exp.models.family import Fit, Job, Monitor


def boost(booster: Booster, job: Job, rounds: int, monitor: Monitor) -> Fit:
    """Round 0 is never the best, as it has no trees to store."""
    history = [booster.starting_figures()]
    monitor.epoch(job, 0, history[0])
    best, best_tree_count, stop = 0, 0, None
    while stop is None:
        number, figures = len(history), booster.add_round()
        history.append(figures)
        if not best or "val/loss" not in figures or figures["val/loss"] < history[best]["val/loss"]:
            best, best_tree_count = number, booster.tree_count
        monitor.progress(number / rounds)
        is_wanted = monitor.epoch(job, number, figures)
        if number == rounds:
            stop = "max_epochs"
        elif number - best == job.trainer.patience:
            stop = "patience"
        elif not is_wanted:
            stop = "pruned"
    last = booster.trees()
    return Fit(
        classifier=first_trees(last, best_tree_count),
        last=last,
        curves={name: np.array([figures[name] for figures in history]) for name in history[0]},
        best_epoch=best,
        stop=stop,
    )
