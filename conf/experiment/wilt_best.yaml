# @package _global_
# The mean score of 24 networks. docs/wilt.md says how the recipe was chosen.
defaults:
  - override /cleaning: none
  - override /features: log
  - override /loss: cross_entropy

model:
  hidden: auto
  min_hidden: 3
  ensemble: true

optimizer:
  l2: 0.001
