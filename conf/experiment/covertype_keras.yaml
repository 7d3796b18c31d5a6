# @package _global_
# The published Keras recipe as it is listed. Its text has model.widths=[128,64,32].
defaults:
  - override /data: covertype
  - override /model: deep

model:
  widths: [128, 64]
  dropout: [0.3, 0.2]
  frequencies: 0
  gates: false

loss:
  weights: balanced

optimizer:
  lr: 0.001
  weight_decay: 0
  schedule: constant

trainer:
  max_epochs: 40
  batch_size: 512
