model_checkpoint:
  _target_: pytorch_lightning.callbacks.ModelCheckpoint
  dirpath: null # null: lightning/trial_N/checkpoints in the record
  filename: null # null: Lightning's epoch=E-step=S
  monitor: val/loss # null keeps the latest
  mode: min
  save_top_k: 1
  save_last: true
  save_weights_only: false
  every_n_epochs: null
