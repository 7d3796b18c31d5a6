# @package _global_
study:
  kind: overfitting
  repeats: 30
  metric: auto
  hidden: auto # every size from model.min_hidden to model.max_hidden

optimizer:
  tolerance: 0
