learning_rate_monitor:
  _target_: pytorch_lightning.callbacks.LearningRateMonitor
  logging_interval: null # step or epoch; null: as the scheduler steps
  log_momentum: false
  log_weight_decay: false
