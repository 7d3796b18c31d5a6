"""Which inputs the model relies on."""

from dataclasses import dataclass

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.charts import bar_chart
from wilt_exp.evaluation.importance import permutation_importance
from wilt_exp.models.library_calls import one_blas_thread
from wilt_exp.record.findings import Part

_MOST_BARS = 20


@dataclass(frozen=True, kw_only=True)
class Importance(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        data, classify = subject.dataset, subject.tested_model.classify
        with one_blas_thread():
            falls = permutation_importance(
                classify, data.x, data.y, subject.held_out_rows, len(data.classes)
            )
        named = zip((column.name for column in data.inputs), falls, strict=False)
        largest = dict(sorted(named, key=lambda own: -own[1])[:_MOST_BARS])
        note = "Correlated inputs stand in for each other, so each can look less needed than it is."
        if subject.tested_model is not subject.model:
            note += " This is the first fold's model."
        chart = bar_chart(
            "Permutation importance", largest, "fall in balanced accuracy when shuffled", note
        )
        return [Part("Inputs and mistakes", [chart], 50)] if largest else []


ANALYSIS = Importance
