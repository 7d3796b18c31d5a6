kind: random
