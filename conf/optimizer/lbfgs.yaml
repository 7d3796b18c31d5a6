kind: lbfgs
l2: 0
tolerance: 1e-6 # stop when the loss falls by less; 0 turns that off
fused: true
