# @package _global_
# A weighted mean of the members that do best together on inner folds.
defaults:
  - override /features: none
  - override /loss: null
  - override /optimizer: null

model:
  family: auto
  effort: medium # low, medium or high: the number of folds, and the members that take part
  # A member is the overrides that would fit it alone. It sits out a table beyond its least_rows,
  # most_rows, most_columns or most_classes. Those that are quick to apply come first, since a row
  # whose class is settled is spared the rest.
  members:
    linear:
      overrides: [model=linear]
      readable: true
      most_rows: 20000
      most_classes: 100
    tree:
      overrides: [model=tree]
      readable: true
    maxlike:
      overrides: [model=maxlike]
      most_rows: 50000
      most_columns: 500
      most_classes: 100
    network:
      overrides: [model=shallow, model.hidden=64, loss=cross_entropy, loss.weights=none,
        optimizer.l2=0.001, trainer.patience=30]
      most_rows: 50000
    smooth_network:
      overrides: [model=shallow, model.hidden=32, loss=cross_entropy, loss.weights=none,
        optimizer.l2=0.01, trainer.patience=30]
      efforts: [medium, high]
      most_rows: 2000
    log_network:
      overrides: [model=shallow, model.hidden=48, loss=cross_entropy, loss.weights=none,
        optimizer.l2=0.0001, trainer.patience=40, features.log=true]
      efforts: [medium, high]
      most_rows: 50000
    deep:
      overrides: [model=deep, loss.weights=none, trainer.threads=1]
      efforts: [medium, high]
      least_rows: 5000
    small_deep:
      overrides: [model=deep, loss.weights=none, trainer.threads=1]
      efforts: [high]
      least_rows: 500
      most_rows: 4999
    forest:
      overrides: [model=forest, model.trees=30]
      efforts: [medium, high]
      most_rows: 5000
    extra_trees:
      overrides: [model=extra_trees, model.trees=40]
      most_rows: 5000
    rotated_trees:
      overrides: [model=extra_trees, model.trees=30, features=pca]
      efforts: [medium, high]
      most_rows: 5000
      most_columns: 500
    picky_trees:
      overrides: [model=extra_trees, model.trees=30, model.tried_inputs=0.5]
      most_rows: 100000
      most_columns: 500
    boosting:
      overrides: [model=boosting, model.leaves=8, model.input_share=0.3, model.min_cases=10,
        model.thresholds=best, model.learning_rate=0.15, trainer.max_epochs=150, trainer.patience=15]
      efforts: [medium, high]
      most_rows: 4999
      most_classes: 12
    large_boosting:
      overrides: [model=boosting, model.min_cases=10, model.learning_rate=0.15, trainer.patience=15]
      least_rows: 5000
      most_classes: 12

loss:
  weights: none

split:
  val: null # the inner folds validate, so no rows are set aside unless a sweep has to rank
