# @package _global_
defaults:
  - override /loss: cross_entropy

study:
  kind: repeated
  repeats: 10
  metric: macro_f1
  hidden: auto
  arms:
    no weights: [loss.weights=none]
    balanced: [loss.weights=balanced]
    square root: [loss.weights=sqrt]
    focal: [loss=focal, loss.weights=none]
