"""Gradient-boosted trees. LightGBM loads only when they are fitted."""

from wilt_exp.models.boosting.family import Boosting

FAMILY = Boosting
