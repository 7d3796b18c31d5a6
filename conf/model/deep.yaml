# @package _global_
defaults:
  - override /loss: cross_entropy
  - override /optimizer: adamw

model:
  family: deep
  widths: [256, 128, 128]
  batch_norm: true
  dropout: 0 # one rate, or a list by layer
  frequencies: auto # sine and cosine pairs for each numeric input; auto suits the number of rows
  gates: true # a learned factor for each input, which turns down those that help little
  smoothing: 0 # a penalty on scores near 0, as in label smoothing
  best_by: macro_f1 # or loss; on validation rows
  members: 1 # more: that many networks train side by side, and their scores are averaged
  _target_: null

loss:
  weights: sqrt
