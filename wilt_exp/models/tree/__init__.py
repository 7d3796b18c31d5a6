"""A binary C4.5 tree. Numba loads only when one is fitted or predicts."""

from wilt_exp.models.tree.family import TreeFamily
from wilt_exp.models.tree.fitted import Tree

FAMILY = TreeFamily
CLASSIFIER = Tree
