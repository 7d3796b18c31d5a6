kind: weighted_mse
weights_from: train
_target_: null
