# @package _global_
defaults:
  - override /model: auto

data:
  source: nc_landsat

split: # sites are few, so each is tested once and the map's model learns from all
  folds: 5
  val: null
  keep_twins: false # equal pixel values must not chain sites together
  groups_bind: false # split=random then splits pixels, and split=blocks ignores sites
