kind: focal
gamma: 2
weights_from: train
_target_: null
