# @package _global_
defaults:
  - override /loss: null
  - override /optimizer: null

model:
  family: linear
  C: 1 # the inverse of the L2 penalty: a lower one shrinks the coefficients more

loss:
  weights: none
