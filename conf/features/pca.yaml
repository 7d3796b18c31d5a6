kind: pca
log: false
components: null # null: all
whiten: false
