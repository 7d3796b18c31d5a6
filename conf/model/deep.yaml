# @package _global_
defaults:
  - override /loss: cross_entropy
  - override /optimizer: adamw

model:
  family: deep
  widths: [256, 256, 256]
  batch_norm: true
  dropout: 0 # one rate, or a list by layer
  frequencies: auto # sine and cosine pairs for each numeric input; auto suits the number of rows
  best_by: macro_f1 # or loss; on validation rows
  members: 1 # more: the mean score of that many networks
  _target_: null

loss:
  weights: sqrt
