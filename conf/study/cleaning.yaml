# @package _global_
# The split comes first in every arm, so dropping hard test rows cannot pass as a gain.
study:
  kind: repeated
  repeats: 100
  metric: auto
  hidden: auto
  arms:
    no cleaning: [cleaning=none]
    training fences: [cleaning=tukey]
    all-row fences: [cleaning=tukey_global, cleaning.remove_from=train]
