# @package _global_
defaults:
  - override /cleaning: tukey

data:
  source: wilt
  variant: official

published: # the tutorial's network: the defaults of model.hidden, model.max_hidden and optimizer.l2
  neurons: 3
  most_neurons: 10
  penalty: 0
