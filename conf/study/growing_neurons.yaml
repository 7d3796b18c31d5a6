# Sizes model.min_hidden to model.max_hidden, with model.starts fresh starts each.
kind: growing_neurons
metric: auto
hidden: auto
