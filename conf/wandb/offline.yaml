mode: offline
project: null # null: WANDB_PROJECT, or wilt-exp
entity: null # null: WANDB_ENTITY, or your default
name: null # null: the record's folder
group: null # null: one for each record
notes: null
tags: []
max_runs: 100 # past this many trials, a run per configuration
timeout: 60 # seconds without progress before giving up
