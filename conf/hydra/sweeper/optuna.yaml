# The keys of Hydra's Optuna plugin. They set up study=search; the plugin itself is not used.
defaults:
  - sampler: tpe
  - _self_

_target_: hydra_plugins.hydra_optuna_sweeper.optuna_sweeper.OptunaSweeper
params: null # KEY: SWEEP; null: the model's own space
search_space: null # the plugin's older form of params
n_trials: null # null: study.trials
n_jobs: null # candidates fitted together; null: study.batch
direction: null # minimize or maximize; null: as the metric demands

# These cannot carry over, and must stay null.
storage: null
study_name: null
custom_search_space: null
