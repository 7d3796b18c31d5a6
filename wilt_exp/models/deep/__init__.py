"""Deep ReLU networks on the general Lightning module."""

from wilt_exp.models.deep.family import Deep

FAMILY = Deep
