kind: canonical
log: false
components: null # null: one fewer than the classes
