"""Fitting one model without a record: nothing is measured, stored or shown."""

from wilt_exp.config.sweep import Arm
from wilt_exp.data.dataset import Dataset
from wilt_exp.experiments.plan import Plan
from wilt_exp.experiments.preparation import LoadedData, Preparer
from wilt_exp.experiments.scoring import FittedSelection
from wilt_exp.models.family import Monitor
from wilt_exp.models.saved import Model


def fit_model(arm: Arm, dataset: Dataset) -> Model:
    """The model that a record of this arm would keep, if its source gave this data."""
    preparer = Preparer()
    preparer.loaded[arm.settings.data] = LoadedData(dataset, dataset.digest)
    selection = Plan([arm], preparer).add(arm)
    prepared = preparer.prepare(selection.settings)
    jobs = prepared.jobs(selection.settings, selection.trials)
    if all(job.model.fits_together(job) for job in jobs):
        fits = jobs[0].model.fit_together(jobs, Monitor())
    else:
        fits = [job.model.fit(job, Monitor()) for job in jobs]
    return FittedSelection(selection, prepared, jobs, fits, seconds=0.0).model
