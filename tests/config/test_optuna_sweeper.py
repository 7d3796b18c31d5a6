"""`hydra/sweeper=optuna`, on files of the shape that lightning-hydra-template has."""

import shlex

import optuna
import pytest

import wilt_exp
from tests.experiments.tables import designed
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Sources
from wilt_exp.experiments.design import design
from wilt_exp.experiments.studies.search import advisor
from wilt_exp.experiments.studies.search.space import dimensions_of

SEARCH = """
defaults:
  - override /hydra/sweeper: optuna
optimized_metric: val/acc_best
study: {val_seeds: 1}
hydra:
  mode: MULTIRUN
  sweeper:
    _target_: hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper
    storage: null
    study_name: null
    n_jobs: 1
    direction: maximize
    n_trials: 3
    sampler: {_target_: optuna.samplers.TPESampler, seed: 12, n_startup_trials: 2}
    params:
      model.shrinkage: interval(0.01, 0.9)
      model.priors: choice(observed, equal)
      features.log: true
"""
OLDER = """
defaults:
  - override /hydra/sweeper: optuna
  - override /hydra/sweeper/sampler: random
hydra:
  sweeper:
    search_space:
      model.hidden: {type: int, low: 2, high: 8, step: 2}
      optimizer.l2: {type: float, low: 1e-5, high: 0.1, log: true}
      loss.weights: {type: categorical, choices: [none, sqrt]}
"""


def test_a_templates_file_runs_the_search_that_our_keys_give(overlay, monkeypatch):
    built = []

    def sampler(**options):
        built.append(options)
        return optuna.samplers.TPESampler(**options)

    monkeypatch.setattr(advisor, "TPESampler", sampler)
    folder, base = overlay(SEARCH, "hparams_search/mine"), ["model=maxlike"]
    record = wilt_exp.run(*base, "hparams_search=mine", config_dir=folder, out="theirs")
    assert built[0]["n_startup_trials"] == 2
    keys = (
        "study=search study.trials=3 study.batch=1 study.metric=accuracy study.sampler_seed=12 "
        "study.startup_trials=2 model.shrinkage=interval(0.01,0.9) model.priors=observed,equal "
        "features.log=true study.val_seeds=1"
    )
    assert wilt_exp.run(*base, *keys.split(), out="ours").trials.equals(record.trials)
    assert wilt_exp.run(config_dir="theirs", out="theirs").trials.equals(record.trials)

    _program, _command, _config_dir, *alone = shlex.split(record.outcome.command)
    assert wilt_exp.run(*alone, config_dir=folder).summary["test"] == record.summary["test"]


def test_the_older_search_space_carries_over(overlay):
    sources = Sources(overlay(OLDER, "hparams_search/mine"))
    search = design(["+hparams_search=mine"], sources, multirun=False)
    assert search.study.sampler == "random"
    trial = optuna.create_study().ask()
    for dimension in dimensions_of(search.arms[0]):
        dimension.suggest(trial, dimension.key)
    assert trial.distributions == {
        "model.hidden": optuna.distributions.IntDistribution(2, 8, step=2),
        "optimizer.l2": optuna.distributions.FloatDistribution(1e-5, 0.1, log=True),
        "loss.weights": optuna.distributions.CategoricalDistribution(["none", "sqrt"]),
    }


def test_a_range_includes_its_end_as_in_the_plugin():
    typed = ["model.hidden=range(1,4)", "+hydra.sweeper.params.optimizer.l2='range(0,0.2,0.1)'"]
    (arm,) = designed("hydra/sweeper=optuna", *typed).arms
    assert [own.extremes for own in dimensions_of(arm)] == [[0, 0.1, 0.2], [1, 4]]


@pytest.mark.parametrize(
    ("typed", "metric"),
    [
        ("hydra.sweeper.direction=minimize", "loss"),
        ("hydra.sweeper.direction=maximize", "macro_f1"),
        ("+optimized_metric=val/f1 study.metric=kappa", "kappa"),
    ],
)
def test_the_metric_follows_the_direction_unless_it_is_named(typed, metric):
    assert designed("hydra/sweeper=optuna", *typed.split()).study.metric == metric


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("hydra.sweeper.storage=x.db", "storage cannot carry over"),
        ("hydra.sweeper.study_name=x", "study_name cannot carry over"),
        ("hydra.sweeper.custom_search_space=x.y", "custom_search_space cannot carry over"),
        ("hydra.sweeper.direction=[minimize,maximize]", "one metric"),
        ("hydra.sweeper.direction=minimize +optimized_metric=val/acc", "the worst accuracy"),
        ("+optimized_metric=test/acc", "ranks on validation rows"),
        ("hydra.sweeper.n_trials=0", "hydra.sweeper.n_trials must be"),
        ("+hydra.sweeper.max_failure_rate=0.5", "max_failure_rate is not"),
        ("+hydra.sweeper.sampler.prior_weight=2", "prior_weight is not"),
        ("hydra.sweeper.sampler._target_=optuna.samplers.CmaEsSampler", "CmaEsSampler cannot"),
        ("hydra/sweeper/sampler=grid", "must be one of random, tpe"),
        ("data.batch_size=32,64", r"Did you mean trainer.batch_size\?"),
        ("study=repeated_validation", "cannot go with study=repeated_validation"),
        ("study=none", "cannot go with study=none"),
    ],
)
def test_what_cannot_carry_over_is_refused_by_name(typed, message):
    with pytest.raises(UserError, match=message):
        designed("hydra/sweeper=optuna", *typed.split())
