"""The limit on the size of an exported SVM."""

from wilt_exp.base.errors import UserError
from wilt_exp.models.classifier import Classifier
from wilt_exp.models.kernel_machine import KernelMachine

MOST_NUMBERS = 2_000_000
"""As text, this many take about 40 MB."""


def check_vectors(classifier: Classifier) -> None:
    machines = (own for own in classifier.walk() if isinstance(own, KernelMachine))
    if (numbers := sum(own.vectors.size + own.weights.size for own in machines)) > MOST_NUMBERS:
        raise UserError(
            f"This SVM's support vectors and weights are {numbers:,} numbers, and an export takes "
            f"at most {MOST_NUMBERS:,}. Use wilt-exp predict with the record, or train on fewer "
            "inputs with features=pca features.components=N."
        )
