csv:
  _target_: pytorch_lightning.loggers.CSVLogger
  save_dir: null # null: csv/ in the record
  name: null # a folder within save_dir
  prefix: "" # of the metrics' names
  max_runs: 100 # past this many trials, a run per configuration
