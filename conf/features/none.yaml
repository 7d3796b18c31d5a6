kind: none
log: false
