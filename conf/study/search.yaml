kind: search
trials: 50 # candidates in all; raise it to continue a finished search
metric: auto
sampler: tpe # or random
sampler_seed: null # of the suggestions alone; null: seed
startup_trials: null # tpe: random candidates before it learns; null: 10
multivariate: null # tpe: true samples the keys jointly, false one by one; null: Optuna's choice
space: [] # KEY=SWEEP; sweeps on the command line replace it; empty: the model's own space
val_seeds: null # validation draws to average; null: 5 up to 5,000 rows, else 1
batch: null # candidates fitted together; null: 8 or more quick ones, or one slow one
prune: true # stop slow fits that trail the median
