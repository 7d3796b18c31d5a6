# @package _global_
defaults:
  - override /features: none
  - override /loss: null
  - override /optimizer: null

model:
  family: tree
  criterion: gain_ratio # gain_ratio, entropy or gini
  min_cases: 2 # on each branch of a test
  purity: 1 # a node is a leaf once one class has this share of it
  max_depth: null
  pruning: error_based # error_based, reduced_error, class_share or none
  confidence: 0.25 # error_based: a lower one prunes more
  class_share: 0.01 # class_share: the least share of its class that a leaf must hold

loss:
  weights: none
