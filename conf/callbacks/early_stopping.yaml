early_stopping:
  _target_: pytorch_lightning.callbacks.EarlyStopping
  monitor: val/loss
  mode: min
  patience: 10 # epochs without an improvement
  min_delta: 0.0 # a smaller change is no improvement
