kind: lbfgs
l2: ${oc.select:published.penalty,0.001}
tolerance: 1e-6 # stop when the loss falls by less; 0 turns that off
fused: true
_target_: null # any torch optimizer instead, with the keys that you add
