kind: stratified
