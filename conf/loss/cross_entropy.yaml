kind: cross_entropy
weights_from: train
_target_: null
