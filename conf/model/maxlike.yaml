# @package _global_
defaults:
  - override /loss: null
  - override /optimizer: null

model:
  family: maxlike
  priors: observed # observed, equal, or a value per class
  shrinkage: 0 # towards the pooled covariance: 1 is linear discriminant analysis

loss:
  weights: none # class weights multiply the priors
