# @package _global_
defaults:
  - override /loss: null
  - override /optimizer: null

model:
  family: sklearn
  _target_: null # such as sklearn.neighbors.KNeighborsClassifier; add parameters as +model.NAME=...
  missing_values: fill # keep: it gets NaN, and each category as one column of codes

loss:
  weights: none
