# Fences from the training rows; only training rows are removed.
fences_from: train
remove_from: train
factor: 3
