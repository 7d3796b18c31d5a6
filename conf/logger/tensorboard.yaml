tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  save_dir: null # null: tensorboard/ in the record
  name: null # a folder within save_dir
  prefix: "" # of the metrics' names
  max_runs: 100 # past this many trials, a run per configuration
