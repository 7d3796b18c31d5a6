"""Records of every released format must open and predict the same. Never regenerate them.

They were fitted on `tests.experiments.tables.plots`, and are stored without their 5 MB reports.
"""

from pathlib import Path

import pandas as pd
import pytest

import wilt_exp
from wilt_exp.views import page

FORMAT_1 = Path(__file__).parent / "fixtures" / "format1"


@pytest.mark.parametrize("family", ["shallow", "deep", "custom", "tree", "maxlike"])
def test_a_format_1_record_opens_whole_and_predicts_the_same(family):
    record = wilt_exp.open_record(FORMAT_1 / family)
    expected = pd.read_csv(FORMAT_1 / f"{family}.expected.csv")
    inputs = expected[["red", "nir", "soil", "label"]]
    predicted = wilt_exp.load_model(record, trust_code=True).predict(inputs)
    pd.testing.assert_frame_equal(
        predicted.astype(object).fillna(""), expected.astype(object).fillna(""), atol=1e-6
    )

    assert record.status == "finished"
    assert len(record.trials) == record.summary["trials"]
    assert (
        record.predictions["actual"] == record.predictions["predicted"]
    ).mean() == record.summary["test"]["accuracy"]
    assert len(record.curves) == len(pd.read_parquet(record.path / "curves.parquet"))
    assert (
        wilt_exp.load_model(record, trial=0, trust_code=True).classes == record.analysis["classes"]
    )
    assert page.parts(record)[-1].heading == "The data"
