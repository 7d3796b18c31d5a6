"""Format 1, read as format 2. No other module knows it.

Reading changes no file. Resuming writes format 2 beside the old batches, and the record changes
over only with the last of those files, `store/experiment.json`.
"""

import csv
import json
import shlex
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from safetensors.numpy import load

from wilt_exp.base.arrays import Json
from wilt_exp.base.atomic import remove
from wilt_exp.base.charts import bar_chart
from wilt_exp.base.documents import flattened, plain, typed
from wilt_exp.base.errors import UserError
from wilt_exp.base.tensors import pack
from wilt_exp.models.saved import named
from wilt_exp.record import files
from wilt_exp.record.batches import TRIALS_FILE, Batches, Home, read_columns
from wilt_exp.record.findings import Experiment, Findings
from wilt_exp.record.results import Predictions, Result
from wilt_exp.record.store import Restate, Store
from wilt_exp.record.sweep import Sweep

_MIGRATED = "0-migrated-"
_FIGURES = ("train", "val", "test", "interval", "spread", "mean_model")
_FOUND = ("ranking", "arms", "paired", "overfitting", "search")
_REPEATS_ON_ONE_TEST_SET = 10


def open_store(folder: Path) -> Store:
    is_old = files.read_document(folder / files.MANIFEST).get("format") == 1
    is_migrated = (folder / files.EXPERIMENT).exists()
    return _Format1(folder) if is_old and not is_migrated else Store(folder)


class _Format1(Store):
    fixed_files = (
        *(files.MANIFEST, files.CONFIG, files.SUMMARY, files.ANALYSIS),
        *(files.PREDICTIONS, files.ROWS, files.MODEL),
    )

    @cached_property
    def experiment(self) -> Experiment:
        manifest = self._document(files.MANIFEST)
        arguments = shlex.split(manifest["resume"])[2:-1]
        sweep = Sweep.from_config(self._document(files.CONFIG))
        document = manifest | {"provenance": manifest, "arguments": arguments, "planned_trials": 0}
        return typed(Experiment, document | {"sweep": sweep})

    @cached_property
    def batches(self) -> Batches:
        return _Batches(self.folder / files.BATCHES, self.experiment.sweep).refresh()

    @cached_property
    def findings(self) -> Findings | None:
        summary = files.read_document(self.folder / files.SUMMARY)
        if "selections" not in summary:
            return None
        keys = map(str, range(summary["selections"]))
        results = [self.batches.results[key] for key in keys if key in self.batches.results]
        if summary["status"] == "finished" and len(results) < summary["selections"]:
            return None
        outcome = self._outcome(summary, results) if "kept" in summary else None
        plan = [self.batches.results[own.entry.key].entry for own in results]
        found = {"plan": plan, "status": summary["status"], "outcome": outcome}
        return typed(Findings, found | {"sweep": self.experiment.sweep})

    def predictions(self, findings: Findings, listed: list[Result]) -> pa.Table:
        return self._predictions

    def row_table(self, result: Result) -> pa.Table:
        raise UserError(
            f"{self.folder} has format 1, which lists only the test rows. To add the others, run "
            f"{self.resume_command}"
        )

    def upgraded(self, restate: Restate) -> Store:
        findings, old, store = self.findings, self.batches, Store(self.folder)
        by_batch: dict[Path, list[Result]] = {}
        for result in old.results.values():
            by_batch.setdefault(old.homes[result.entry.key].batch, []).append(result)
        # Everything is checked before anything is written.
        restated = {
            key: restate(result, old)
            for key, result in sorted(old.results.items(), key=lambda own: int(own[0]))
        }
        for attempt in old.folder.glob(f"{_MIGRATED}*"):
            remove(attempt)
        for batch, results in by_batch.items():
            trials = {trial.number: trial for trial in old.trials(results)}
            packed = [
                replace(restated[own.entry.key], trials=[trials[t.number] for t in own.trials])
                for own in results
            ]
            store.batches.write(packed, f"{_MIGRATED}{batch.name}")
        if findings:
            plan = [restated[entry.key].result.entry for entry in findings.plan]
            store.write_findings(replace(findings, plan=plan))
        store.write_experiment(self.experiment)
        return store

    def _document(self, name: str) -> Json:
        if not (document := files.read_document(self.folder / name)):
            raise files.damaged(self.folder / name)
        return document

    @cached_property
    def _analysis(self) -> Json:
        return self._document(files.ANALYSIS)

    @cached_property
    def _predictions(self) -> pa.Table:
        """Without the apostrophe that keeps a spreadsheet from running a cell."""
        path, text = self.folder / files.PREDICTIONS, self._analysis["text_columns"]
        try:
            with path.open(newline="", encoding="utf-8") as file:
                header = pa.array(next(csv.reader(file)))
            names = _unguarded(header).to_pylist()
            types = {n: pa.float64() for n in names if n.startswith("score_")}
            table = pyarrow.csv.read_csv(
                path,
                pyarrow.csv.ReadOptions(column_names=names, skip_rows_after_names=1),
                pyarrow.csv.ParseOptions(newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=types | dict.fromkeys(text, pa.string())),
            )
        except (OSError, StopIteration, ValueError) as error:
            raise files.damaged(path) from error
        return pa.table({n: _unguarded(table[n]) if n in text else table[n] for n in names})

    def _outcome(self, summary: Json, results: list[Result]) -> Json:
        analysis, testing = self._analysis, self._analysis["testing"]
        places = {own.entry.key: place for place, own in enumerate(results)}
        kept = places[str(summary["kept"]["selection"])]
        if summary["study"] == "search" and testing["side"] == "test":
            self._add_test(results[kept], flattened(summary["test"]))
        assessed = self._folds(results, results[kept]) if testing["folds"] > 1 else [kept]
        finished = [place for place, own in enumerate(results) if own.status == "finished"]
        is_repeated = "repeats" in summary
        rivals = [n for n in finished if _same_but_for_seeds(results[n], results[kept])]
        tested = [[n] for n in rivals[:_REPEATS_ON_ONE_TEST_SET]] if is_repeated else [assessed]
        evidence = analysis["evidence"]
        if evidence and evidence["deviations"]:
            evidence |= {"tested": tested, "groups": self._groups(results, tested[0])}
        return analysis | {
            **{name: summary.get(name) for name in ("study", "selected", "command", "repeats")},
            "kept": kept,
            "listed": finished if is_repeated else assessed,
            "figures": {name: flattened(summary.get(name, {})) for name in _FIGURES},
            "found": {name: summary[name] for name in _FOUND if name in summary},
            "testing": testing
            | {name: flattened(testing[name]) for name in ("metrics", "interval")}
            | {f"baseline_{name}": value for name, value in testing["baseline"].items()},
            "parts": plain(_parts(analysis)),
        }

    def _add_test(self, winner: Result, metrics: Json) -> None:
        """A search's test result was in no batch. Its rows are numbered when it is restated."""
        classes, table, key = winner.model.classes, self._predictions, winner.entry.key
        actual, predicted = (
            pc.index_in(table[name], pa.array(classes)).to_numpy()
            for name in ("actual", "predicted")
        )
        scores = np.column_stack([table[f"score_{name}"] for name in classes])
        test = Predictions(np.arange(len(table)), actual, predicted, scores)
        document = plain(winner)
        document["entry"]["tested"], document["selected"]["metrics"]["test"] = ["test"], metrics
        self.batches.results[key] = typed(Result, document)
        self.batches.homes[key] = replace(self.batches.homes[key], predictions={"test": test})

    def _folds(self, results: list[Result], kept: Result) -> list[int]:
        """Each fold chose its own arm, which only its scores in `predictions.csv` show."""
        folds = self._predictions["fold"].to_numpy()
        scores = self._predictions[f"score_{kept.model.classes[0]}"].to_numpy()
        chosen: dict[int, int] = {}
        for place, result in enumerate(results):
            fold, test = result.entry.place.get("fold"), self.batches.predictions(result)
            if (
                fold is not None
                and test
                and np.array_equal(test.scores[:, 0], scores[folds == fold])
            ):
                chosen.setdefault(fold, place)
        return [chosen[fold] for fold in sorted(chosen)]

    def _groups(self, results: list[Result], pooled: list[int]) -> list[int] | None:
        """Blocks were not stored, so their rows count as one group, which proves no difference."""
        testing, first = self._analysis["testing"], results[pooled[0]]
        if testing["groups"] is None:
            return None
        config = self.experiment.sweep.configs[first.entry.arm]
        name = str(config["data"].get("group") or "site")
        if first.model.data.split == "blocks" or name not in self._predictions.column_names:
            return [0] * testing["rows"]
        tests = (self.batches.predictions(results[place]) for place in pooled)
        order = np.argsort(np.concatenate([test.rows for test in tests if test]), kind="stable")
        labels = self._predictions[name].to_numpy()[: len(order)]
        return np.unique(labels[order], return_inverse=True)[1].tolist()


class _Batches(Batches):
    """A result's key is the number of its selection."""

    marker = "selections.parquet"

    def __init__(self, folder: Path, sweep: Sweep) -> None:
        super().__init__(folder)
        self._sweep = sweep

    def read_results(self, batch: Path) -> list[tuple[Result, Home]]:
        texts = read_columns(batch / TRIALS_FILE, lambda name: name == "row")["row"].to_pylist()
        rows = {row["trial"]: row for row in map(json.loads, texts)}
        results = []
        for place, stored in enumerate(read_columns(batch / self.marker).to_pylist()):
            sides: Any = [side for side in ("test", "last_test") if stored[side]]
            tests = {side: Predictions(**_unpacked(stored[side])[1]) for side in sides}
            result = self._result(json.loads(stored["outcome"]), rows)
            results.append((result, Home(batch, place, tests)))
        return results

    def frame(self, result: Result) -> bytes:
        home = self.homes[result.entry.key]
        frames = read_columns(home.batch / self.marker, lambda name: name == "frame")["frame"]
        spec, arrays = _unpacked(frames[home.split].as_py())
        return pack({"frame": spec}, named("frame", arrays))

    def current_weights(self, stored: bytes | None) -> bytes | None:
        if stored is None:
            return None
        spec, arrays = _unpacked(stored)
        header = {"decision": spec.pop("decision"), "classifier": spec}
        return pack(header, named("classifier", arrays))

    def _result(self, old: Json, rows: dict[int, Json]) -> Result:
        labels = self._sweep.arms[old["arm"]].labels | old["place"] | old["changes"]
        study = self._sweep.first["study"]["kind"]
        tested = {"search": [], "overfitting": ["test", "last_test"]}.get(study, ["test"])
        entry = old | {"key": str(old["selection"]), "labels": labels, "tested": tested}
        metrics = {side: flattened(own) for side, own in old["metrics"].items()}
        selected = old | {"trials": old["chosen"], "metrics": metrics} if old["chosen"] else None
        trials = [_trial(rows[int(n)], changes) for n, changes in old["trials"].items()]
        return typed(Result, old | {"entry": entry, "selected": selected, "trials": trials})


def _trial(row: Json, changes: Json) -> Json:
    last = {name.removeprefix("last_"): row[name] for name in row if name.startswith("last_")}
    return row | {
        "number": row["trial"],
        "changes": changes,
        "best": {name: row[name] for name in last},
        "last": last,
        "figures": {name: row[name] for name in row if name.startswith(("grown/", "pruned/"))},
    }


def _unpacked(blob: bytes) -> tuple[Json, dict[str, Any]]:
    arrays = load(blob)
    return json.loads(arrays.pop("__spec__").tobytes()), arrays


def _unguarded(text: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(text, r"^'([=+\-@\t\r])", r"\1")


def _same_but_for_seeds(result: Result, kept: Result) -> bool:
    sizes = (own.entry.changes.get("model.hidden") for own in (result, kept))
    return result.entry.arm == kept.entry.arm and len(set(sizes)) == 1


def _parts(analysis: Json) -> list[Json]:
    """Format 1 had a fixed set of analyses, and drew them only when the page was written."""
    tree, source = analysis["model"].get("tree"), analysis["source"]
    largest = sorted(analysis["importance"].items(), key=lambda own: -own[1])[:20]
    fall = "fall in balanced accuracy when shuffled"
    # The views now draw parallel coordinates from the trials.
    blocks = [own for own in analysis["blocks"] if own.get("title") != "Parallel coordinates"]
    parts = {
        ("The study", 10): [own | {"kind": own["block"]} for own in blocks],
        ("The scene", 30): [source | source["grid"] | {"kind": "Scene"}] if source else [],
        ("Inputs and mistakes", 50): [
            *([bar_chart("Permutation importance", dict(largest), fall)] if largest else []),
            *_mistakes(analysis["testing"]["mistakes"]),
        ],
        ("The model", 60): [
            *([tree | {"kind": "TreeDiagram"}] if tree else []),
            *_loadings(analysis["loadings"]),
        ],
    }
    return [
        {"heading": heading, "position": position, "elements": elements}
        for (heading, position), elements in parts.items()
    ]


def _mistakes(mistakes: list[Json]) -> list[Json]:
    if not mistakes:
        return []
    columns = ["row", *mistakes[0]["ids"], "actual", "predicted", "score of actual"]
    rows = [
        [m["row"], *m["ids"].values(), m["actual"], m["predicted"], m["score"]] for m in mistakes
    ]
    return [{"kind": "Table", "title": "The worst mistakes", "columns": columns, "rows": rows}]


def _loadings(loadings: Json | None) -> list[Json]:
    if not loadings:
        return []
    columns = ["input", *loadings["components"][:8]]
    rows = [
        [name, *own[:8]] for name, own in zip(loadings["inputs"], loadings["weights"], strict=True)
    ]
    return [{"kind": "Table", "title": "Component loadings", "columns": columns, "rows": rows}]
