# @package _global_
# The most accurate network for a large table: minutes instead of seconds.
defaults:
  - deep
  - _self_

model:
  widths: [256, 256, 256]
  smoothing: 0.1
  members: 12

loss:
  weights: none

optimizer:
  lr: 0.006
  weight_decay: 0.05

trainer:
  max_epochs: 36
