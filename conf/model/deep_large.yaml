# @package _global_
# The most accurate network for a large table: minutes instead of seconds.
defaults:
  - deep
  - _self_

model:
  smoothing: 0.1
  members: 8

loss:
  weights: none

optimizer:
  lr: 0.01
  weight_decay: 0.1

trainer:
  max_epochs: 60
