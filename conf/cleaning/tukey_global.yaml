# Fences from the whole table, applied before the split.
fences_from: all
remove_from: all
factor: 3
