family: shallow
# Neurons, or auto to grow them. null: three a class, and some for the inputs; at most 64.
hidden: ${oc.select:study.hidden,${oc.select:published.neurons,null}}
min_hidden: 1 # the sizes that auto tries
max_hidden: ${oc.select:published.most_neurons,null} # null: ten sizes
step: null # from one size to the next; null: 1 up to a given max_hidden, else to suit the data
starts: 3 # fresh starts of each size
ensemble: false # average the scores of all those networks instead of keeping the best
_target_: null
