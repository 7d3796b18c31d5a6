"""Fitting an SVM on all training rows, and again on folds of them to calibrate its scores.

scikit-learn deprecates `SVC(probability=True)`, whose folds would also part groups.
"""

from dataclasses import replace

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from wilt_exp.base.arrays import Bools, Floats, Ints
from wilt_exp.base.threads import map_in_order
from wilt_exp.evaluation.calibration import is_enough_to_calibrate
from wilt_exp.models.family import Fit, Job, Monitor
from wilt_exp.models.kernel_machine import KernelMachine
from wilt_exp.models.svm.calibration import calibrate

_FOLDS = 3
"""Five, as in LIBSVM, take nearly twice as long."""
_LEAST_ROWS_FOR_THREADS = 1000
"""Smaller fits spend their time in Python, where threads only wait for each other."""


def fit_calibrated(job: Job, cost: float, gamma: float, monitor: Monitor) -> Fit:
    x, y, weights = job.problem.x_train, job.problem.y_train, job.row_weights
    folds = job.problem.inner_folds(_FOLDS, job.seed)

    def fit_without(held_out: Bools) -> KernelMachine:
        return fit_machine(x[~held_out], y[~held_out], weights, cost, gamma)

    parts, machines = [np.zeros(len(y), bool), *folds], []
    threads = job.trainer.cores if len(y) >= _LEAST_ROWS_FOR_THREADS else 1
    fits = map_in_order(fit_without, parts, threads) if threads > 1 else map(fit_without, parts)
    for fitted in fits:
        machines.append(fitted)
        monitor.progress(len(machines) / len(parts))

    whole, logits = machines[0], np.full((len(y), len(weights)), np.nan)
    for held_out, machine in zip(folds, machines[1:], strict=True):
        logits[held_out] = machine.logits(x[held_out])
    tested = ~np.isnan(logits[:, 0])
    slope, offsets = calibrate(logits[tested], y[tested], weights)
    scaled = replace(
        whole, weights=slope * whole.weights, biases=slope * whole.biases, offsets=offsets
    )
    calibrated = is_enough_to_calibrate(y[tested], job.problem.units[tested], weights)
    return Fit(classifier=scaled, calibrated=calibrated)


def fit_machine(x: Floats, y: Ints, weights: Floats, cost: float, gamma: float) -> KernelMachine:
    """Uncalibrated: its margins are scikit-learn's decision values."""
    # The checks cost as much as a small fit. The seed keeps it from drawing on NumPy's own.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        svc = SVC(C=cost, gamma=gamma, random_state=0).fit(x, y, sample_weight=weights[y])
    classes = len(weights)
    # `dual_coef_` has a row for each class but the vector's own, and its sign tells the side.
    is_rival = y[svc.support_, None] != np.arange(classes)
    vector_weights = np.zeros(is_rival.shape)
    vector_weights[is_rival] = np.abs(svc.dual_coef_.T).ravel()
    # An intercept favours the first class of its pair; but the second, if there are only two.
    biases = np.zeros((classes, classes))
    biases[np.triu_indices(classes, 1)] = -svc.intercept_ if classes == 2 else svc.intercept_
    return KernelMachine(
        gamma=gamma,
        vectors=svc.support_vectors_,
        counts=svc.n_support_,
        weights=vector_weights,
        biases=biases - biases.T,
        offsets=np.zeros(classes),
    )
