# @package _global_
defaults:
  - override /model: auto

data:
  source: raster
  images: ??? # a multiband file, a list of files on one grid, or a pattern such as B*.tif
  labels: ??? # polygons, points or a label raster
  target: class # the field that holds the classes
  layer: null # where the labels' file has several
  features: null # the bands to use, by name or by number from 1; null: all
  categorical: null # bands whose values are categories
  positive: null # of two classes; null: the rarer
  nodata: null # a value that the images do not declare, or one per band: {B1: 0}
  unlabelled: null # the same for a label raster

split: # sites are few, so each is tested once and the map's model learns from all
  folds: 5
  val: null
  keep_twins: false # equal pixel values must not chain sites together
  groups_bind: false # split=random then splits pixels, and split=blocks ignores sites
