"""The wrong rows that gave their true class the lowest score."""

from dataclasses import dataclass

import numpy as np

from wilt_exp.analyses.analysis import Analysis, Subject
from wilt_exp.base.elements import Table
from wilt_exp.record.findings import Part

_MISTAKES = 20


@dataclass(frozen=True, kw_only=True)
class Mistakes(Analysis):
    def parts(self, subject: Subject) -> list[Part]:
        data, test = subject.dataset, subject.predictions
        own_score = test.scores[np.arange(len(test.actual)), test.actual]
        wrong = np.flatnonzero(test.predicted != test.actual)
        rows = [
            [
                data.source_rows[test.rows[n]],
                *(values[test.rows[n]] for values in data.ids.values()),
                data.classes[test.actual[n]],
                data.classes[test.predicted[n]],
                own_score[n],
            ]
            for n in wrong[np.argsort(own_score[wrong], kind="stable")[:_MISTAKES]]
        ]
        columns = ["row", *data.ids, "actual", "predicted", "score of actual"]
        table = Table("The worst mistakes", columns, rows)
        return [Part("Inputs and mistakes", [table], 50)] if rows else []


ANALYSIS = Mistakes
