# @package _global_
defaults:
  - override /features: none
  - override /loss: null
  - override /optimizer: null

model: # trainer.max_epochs is the number of rounds; null: 200
  family: boosting
  learning_rate: 0.1
  leaves: auto # the most in a tree; auto: one for 200 training rows, from 31 to 511
  max_depth: null
  min_cases: 5 # in a leaf
  l2: 1.0 # a penalty on the leaves' values
  row_share: 0.75 # drawn anew for each round
  input_share: 1.0 # tried at each node
  thresholds: auto # best, or one random one for each input; auto: random below 10,000 rows

loss:
  weights: none
