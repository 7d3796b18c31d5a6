# @package _global_
defaults:
  - override /loss: null
  - override /optimizer: null

model:
  family: svm
  C: 3 # the cost of a row on the wrong side of the margin
  gamma: scale # in exp(-gamma * squared distance); scale: 1 / the sum of the columns' variances
  max_rows: 20000 # more training rows are refused: the time grows with their square

loss:
  weights: none
