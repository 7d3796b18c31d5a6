# A group can change the defaults of those above it; the command line beats all.
defaults:
  - _self_
  - cleaning: none
  - split: auto
  - features: standard
  - loss: weighted_mse
  - optimizer: lbfgs
  - callbacks: null
  - wandb: ${oc.env:WANDB_MODE,disabled}
  - logger: null
  - model: shallow
  - data: wilt_derived
  - study: none
  - experiment: null
  - hparams_search: null

out: null # the record's folder; by default a new one under outputs/
shards: null # jobs for a Hydra launcher; null: one a core, at least 8
tags: null # such as [pilot,north]; these and the note change no result
note: null
analyses: {} # your own by name, or null for a built-in one that is not wanted
seed: 0 # starting weights and batch order

split:
  seed: 0
  val_seed: 0 # redraws the validation rows and leaves the test rows alone
  val: 0.2 # null: 0.2 if something must be chosen on validation rows, else 0
  test: 0.2
  folds: null # k-fold instead of one test share
  fold: null # the test fold, from 0; null runs every fold and pools the predictions
  keep_twins: true # identical rows stay on one side
  groups_bind: true # groups stay whole under split=random, stratified and blocks too

loss:
  weights: balanced # balanced, sqrt, none, or a value per class

trainer:
  max_epochs: null # null: the model's own number
  patience: null # stop after this many epochs without a better one
  batch_size: null
  threads: null # null: every core
  accelerator: auto
  precision: auto
  devices: null # one GPU's number, as in [1]
  # Lightning's keys; null is its default. Each makes a network train in Lightning's own loop.
  min_epochs: null
  max_steps: null
  max_time: null # for each fit, as DD:HH:MM:SS
  gradient_clip_val: null
  gradient_clip_algorithm: null
  accumulate_grad_batches: null
  limit_train_batches: null
  deterministic: null
  detect_anomaly: null
  fast_dev_run: null
  profiler: null # simple or advanced
  # These act on the steps of your own LightningModule.
  limit_val_batches: null
  check_val_every_n_epoch: null
  val_check_interval: null
  num_sanity_val_steps: null
  log_every_n_steps: null # null: 1

callbacks: null # Lightning callbacks by name, each with a _target_
logger: null # Lightning loggers by name, each with a _target_
ckpt_path: null # a .ckpt file to go on training from

decision: # two classes only; all is learned on validation rows
  calibrate: false
  prevalence: null # the positive share expected in the field
  threshold: 0.5 # a number, or f1
  recall: null # the highest threshold that reaches this recall
  miss_cost: null # the threshold of least cost; a cost that is not given counts 1
  false_alarm_cost: null
