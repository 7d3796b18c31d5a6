"""Deriving a record's tables, model, summary and report from its batches."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import atomically
from wilt_exp.config.overrides import hydra_text
from wilt_exp.data.tables.writing import write_table
from wilt_exp.experiments.analysis import analyse
from wilt_exp.experiments.design import Design
from wilt_exp.experiments.results import Results
from wilt_exp.experiments.study import Conclusion
from wilt_exp.record.batches import FAILED, FINISHED, Outcome
from wilt_exp.record.record import MODEL, Record
from wilt_exp.record.writer import write_json
from wilt_exp.views.report import write_report


def finish(design: Design, results: Results) -> None:
    """The summary is written last, so a record that says it is finished has every file."""
    folder = results.folder
    conclusion = design.study.conclude(results)
    summary = _counts(results)
    if results.outcomes:
        write_table(_trial_table(list(results.rows.values())), folder / "trials.csv")
        with atomically(folder / "curves.parquet") as partial:
            curves = results.batches.curves([outcome.selection for outcome in results.outcomes])
            pq.write_table(curves, partial, use_dictionary=["trial", "epoch"])
    if conclusion is not None:
        model = results.model(conclusion.kept)
        model.save(folder / MODEL)
        predictions = _prediction_table(conclusion.listed or conclusion.assessed, results)
        write_table(predictions, folder / "predictions.csv")
        analysis = analyse(conclusion, model, results)
        text = [field.name for field in predictions.schema if pa.types.is_string(field.type)]
        write_json(folder / "analysis.json", analysis | {"text_columns": text}, indent=None)
        summary |= _result(design, conclusion, results, analysis)
        write_report(Record.finishing(folder, summary, results.batches))
    write_json(folder / "summary.json", summary)


def _counts(results: Results) -> Json:
    failed = sum(len(outcome.trials) for outcome in results.outcomes if outcome.status == FAILED)
    complete = len(results.outcomes) == len(results.plan.selections) and results.finished
    return {
        "status": FINISHED if complete and not failed else FAILED,
        "trials": len(results.rows) if results.outcomes else 0,
        "failed": failed,
        "selections": len(results.plan.selections),
        "seconds": {"fit": sum(outcome.seconds for outcome in results.outcomes)},
    }


def _result(design: Design, conclusion: Conclusion, results: Results, analysis: Json) -> Json:
    kept = conclusion.kept
    arm, alone = results.arms[kept.arm], len(kept.chosen) == 1
    changes = kept.changes | (kept.trials[str(kept.chosen[0])] if alone else {})
    result = {
        "study": design.study.kind,
        "selected": arm.labels | changes,
        "kept": {"selection": kept.selection, "arm": kept.arm, "trials": kept.chosen},
        "best_epoch": results.rows[kept.chosen[0]].get("best_epoch") if alone else None,
        "data": kept.data,
        "model": kept.size,
        "decision": kept.decision,
        "train": kept.metrics.get("train", {}),
        "val": kept.metrics.get("val", {}),
        "test": results.pooled_metrics(conclusion.assessed),
        "interval": analysis["testing"]["interval"]
        if analysis["testing"]["side"] == "test"
        else {},
    }
    is_pooled = len(conclusion.assessed) > 1
    if is_pooled:
        result["data"] = kept.data | {
            "test": analysis["testing"]["rows"],
            "folds": len(conclusion.assessed),
        }
    if len(results.arms if is_pooled else results.rows) > 1:
        result["command"] = design.command_alone(arm, {} if is_pooled else changes)
    return result | conclusion.summary


def _trial_table(rows: Sequence[Json]) -> pa.Table:
    names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, rows)) for name in keys)
    return pa.table({name: _column([row.get(name) for row in rows]) for name in names})


def _column(values: list[object]) -> pa.Array:
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {int, float}:
        return pa.array(values)
    texts = [v if v is None or isinstance(v, str) else hydra_text(v) for v in values]
    return pa.array(texts, pa.string())


def _prediction_table(outcomes: Sequence[Outcome], results: Results) -> pa.Table:
    names_arms = len({outcome.arm for outcome in outcomes}) > 1 or "repeat" in outcomes[0].place
    parts = []
    for outcome in outcomes:
        dataset = results.preparer.dataset(results.settings(outcome).data)
        test = outcome.predictions.get("test")
        rows = test.rows if test else np.zeros(0, int)
        scores = test.scores if test else np.zeros((0, len(dataset.classes)))
        classes = pa.array(dataset.classes)
        place = {key: value for key, value in outcome.place.items() if key != "candidate"}
        arm = {"arm": results.arms[outcome.arm].name or "default"} if names_arms else {}
        own = {key: pa.repeat(value, len(rows)) for key, value in (place | arm).items()}
        own |= {"row": dataset.source_rows[rows]}
        result = {
            "actual": classes.take(dataset.y[rows]),
            "predicted": classes.take(test.predicted if test else rows),
        }
        result |= {f"score_{name}": scores[:, n] for n, name in enumerate(dataset.classes)}
        ids = {
            f"{name} (id)" if name in own or name in result else name: values[rows]
            for name, values in dataset.ids.items()
        }
        parts.append(pa.table(own | ids | result))
    return pa.concat_tables(parts, promote_options="permissive")
