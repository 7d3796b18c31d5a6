# This turns on wilt-exp's own W&B tracker. A key that is null here comes from the wandb section.
wandb:
  _target_: pytorch_lightning.loggers.WandbLogger
  offline: false
  project: null
  entity: null
  name: null
  group: null
  notes: null
  tags: null
  max_runs: null
  timeout: null
