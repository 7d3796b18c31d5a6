kind: grid
metric: auto # ranks a sweep; auto: the loss where losses are comparable, else macro_f1
