kind: standard
log: false
