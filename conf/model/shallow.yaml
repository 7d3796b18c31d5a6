family: shallow
hidden: ${oc.select:study.hidden,3} # neurons, or auto; 3 unless the study brings its own default
min_hidden: 1 # the sizes that auto tries
max_hidden: 10
starts: 3 # fresh starts of each size
ensemble: false # average the scores of all those networks instead of keeping the best
_target_: null
