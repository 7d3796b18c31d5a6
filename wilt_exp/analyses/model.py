"""What a person can read of the kept model: its components, and whatever it tells of itself."""

from dataclasses import dataclass

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.elements import Table
from wilt_exp.data.features import Transform
from wilt_exp.record.findings import Part

_MOST_COMPONENTS = 8


@dataclass(frozen=True, kw_only=True)
class ModelDescription(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        model, transform = subject.model, subject.model.frame.transform
        elements = [*model.classifier.describe(transform, model.classes), *_loadings(transform)]
        return [Part("The model", elements, 60, in_terminal=True)]


def _loadings(transform: Transform) -> list[Table]:
    if transform.projection is None:
        return []
    weights = transform.projection[:, :_MOST_COMPONENTS].round(5)
    components = [column.name for column in transform.outputs[: weights.shape[1]]]
    rows = [
        [transform.inputs[place].name, *own]
        for place, own in zip(transform.numeric, weights.tolist(), strict=True)
    ]
    inputs = "signed log1p of the inputs" if transform.log else "inputs"
    note = f"A component is the sum of these weights times the standardised {inputs}."
    return [Table("Component loadings", ["input", *components], rows, note)]


ANALYSIS = ModelDescription
