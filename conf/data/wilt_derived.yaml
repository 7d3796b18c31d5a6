# @package _global_
defaults:
  - override /cleaning: tukey

data:
  source: wilt
  variant: derived
