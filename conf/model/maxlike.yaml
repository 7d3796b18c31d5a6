# @package _global_
defaults:
  - override /loss: null
  - override /optimizer: null

model:
  family: maxlike
  priors: observed # observed, equal, or a value per class
  shrinkage: auto # estimated on training rows; or from 0 (none) to 1 (the pooled covariance)

loss:
  weights: none # class weights multiply the priors
