kind: auto # a supplied test set, else groups, else blocks if there are coordinates, else stratified
size: null # as in split=blocks
