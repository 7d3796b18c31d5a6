mlflow:
  _target_: pytorch_lightning.loggers.MLFlowLogger
  tracking_uri: null # null: MLFLOW_TRACKING_URI, or mlflow.db in save_dir
  save_dir: null # null: mlflow/ in the record
  experiment_name: wilt-exp
  tags: null # MLflow's own, as in {site: north}
  prefix: "" # of the metrics' names
  max_runs: 100 # past this many trials, a run per configuration
