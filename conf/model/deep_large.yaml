# @package _global_
# The most accurate network for a large table: minutes instead of seconds.
defaults:
  - deep
  - _self_

model:
  smoothing: 0.1
  members: 12

loss:
  weights: none

optimizer:
  weight_decay: 0.05

trainer:
  max_epochs: 36
