_target_: optuna.samplers.TPESampler
seed: null
n_startup_trials: null
multivariate: null
