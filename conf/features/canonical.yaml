kind: canonical
log: false
clip: auto # cap the few extreme values that would flatten an input; auto, true or false
components: null # null: one fewer than the classes
