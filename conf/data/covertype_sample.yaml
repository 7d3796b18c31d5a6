# @package _global_
# 20,000 rows of Covertype, with its class shares. Needs no network.
defaults:
  - override /model: deep
  - override /split: stratified

data:
  source: covertype
  sample: true

split:
  val: 0.16
  test: 0.2
