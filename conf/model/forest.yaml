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
  thresholds: best # or random, as in extra_trees
  bootstrap: true # false gives every tree all rows, and leaves no out-of-bag error

loss:
  weights: none
