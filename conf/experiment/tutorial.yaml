# @package _global_
# Neural Designer's protocol as published. It cleans and weighs before splitting, which leaks.
defaults:
  - override /data: wilt_derived
  - override /cleaning: tukey_global
  - override /split: random

split:
  keep_twins: false

loss:
  weights_from: all
