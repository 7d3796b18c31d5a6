kind: standard
log: true
clip: auto # cap the few extreme values that would flatten an input; auto, true or false
