# @package _global_
defaults:
  - override /model: deep
  - override /split: stratified

data:
  source: covertype
  path: null # UCI's covertype.zip, covtype.data.gz or covtype.data; null downloads it once

split:
  val: 0.16
  test: 0.2
