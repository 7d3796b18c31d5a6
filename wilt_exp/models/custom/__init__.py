"""The user's own `nn.Module`, named by `model._target_`."""

from wilt_exp.models.custom.family import Custom
from wilt_exp.models.custom.fitted import CustomNetwork

FAMILY = Custom
CLASSIFIER = CustomNetwork
