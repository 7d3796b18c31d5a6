"""Any estimator with scikit-learn's interface, named by `model._target_`."""

from wilt_exp.models.sklearn.family import Sklearn
from wilt_exp.models.sklearn.fitted import FittedEstimator

FAMILY = Sklearn
CLASSIFIER = FittedEstimator
