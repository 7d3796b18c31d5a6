kind: pca
log: false
clip: auto # cap the few extreme values that would flatten an input; auto, true or false
components: null # null: all
whiten: false
