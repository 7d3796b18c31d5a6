defaults:
  - model_checkpoint
  - early_stopping
  - learning_rate_monitor
