kind: standard
log: true
