# @package _global_
defaults:
  - override /features: none
  - override /loss: null
  - override /optimizer: null

model:
  family: forest
  trees: 100
  tried_inputs: sqrt # at each node: sqrt, all, a number, or a share such as 0.3
  min_cases: 1 # in a leaf
  max_depth: null
  criterion: gini # or entropy
  thresholds: random # or best, as in forest
  bootstrap: false # true gives each tree a sample of the rows, and an out-of-bag error

loss:
  weights: none
