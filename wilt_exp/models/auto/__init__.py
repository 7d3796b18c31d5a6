"""`model=auto`: a weighted mean of other families, chosen on inner folds."""

from wilt_exp.models.auto.family import Auto

FAMILY = Auto
