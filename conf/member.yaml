# What the overrides of a member of model=auto start from: the same as in config.yaml, without all
# that belongs to the whole experiment.
defaults:
  - _self_
  - features: standard
  - loss: weighted_mse
  - optimizer: lbfgs
  - model: shallow

loss:
  weights: balanced
