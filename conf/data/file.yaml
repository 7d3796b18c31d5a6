# @package _global_
defaults:
  - override /model: auto

data:
  source: file
  path: null # CSV and its relatives, Excel, Parquet or ARFF
  test_path: null # a second table, used only as the test set
  target: null # the class column, by name or by position from 1
  positive: null # of two classes; null: the rarer one
  features: null # the inputs; null: all but ids, coordinates, copies of the target and constants
  categorical: [] # columns of numbers that are codes
  ids: [] # carried to the outputs, never learned from
  group: null # rows with one value here stay on one side of every split; null: a repeated id
  coordinates: [] # two columns, for blocks; by default a pair such as x and y

  # Needed only where a file is ambiguous.
  separator: null # comma, semicolon, tab, space or pipe
  decimal: null # point or comma
  header: null # false, true, or the number of the row that holds the names
  sheet: null # by name or by position from 1
  encoding: null # for any but UTF-8, UTF-16 and cp1252
  missing: null # words and numbers that mean no value, in place of the usual NA, ?, ...
  fill_values: true # -9999 and the like are missing where they lie far from the rest of their column
  letter_case: null # keep or merge labels that differ only in it, such as BS and Bs
