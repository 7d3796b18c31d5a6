kind: adamw
lr: 0.004
weight_decay: 0.03
schedule: one_cycle # up to lr in the first tenth of the steps, then down to 0; or constant
_target_: null # any torch optimizer, with lr, weight_decay and the keys that you add
