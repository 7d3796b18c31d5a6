"""What every model family must do, as one test that a plugin's author can run too."""

import json
import re
import runpy
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING

import numpy as np

from wilt_exp import api
from wilt_exp.base.arrays import Floats
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.record.record import Record

if TYPE_CHECKING:
    import pandas as pd

_SOILS = ("clay", "peat", "sand")
_EXPORT_TOLERANCE = 1e-5
_ROUNDING = 1e-12
"""The same rows in another number may take another path through BLAS."""


def check_family(*overrides: str, config_dir: Path | str | None = None) -> list[str]:
    """Train the model that the overrides choose on made-up tables, and check the contract.

    Raises `AssertionError` with the rule that is broken. Returns the exports that were compared:
    none for a classifier with code of its own, and only those whose runtime is installed.
    """
    with TemporaryDirectory() as folder:
        for classes in (2, 3):
            trainer = _Trainer(Path(folder), overrides, config_dir, _table(200, classes, seed=0))
            test = _table(60, classes, seed=1)
            record = trainer.run(test, "seed=1")
            _check_fitting(trainer, test, record)
            model = api.load_model(record, trust_code=True)
            scores = _scores(model.predict(test))
            _require(scores, _scores(record.predictions), "predict the same once saved", _ROUNDING)
            one_by_one = np.vstack([_scores(model.predict(test[n : n + 1])) for n in range(5)])
            _require(
                one_by_one, scores[:5], "score a row alike among any others", _EXPORT_TOLERANCE
            )
            exports = dict(_exported_scores(model, test, Path(mkdtemp(dir=folder))))
            for name, exported in exports.items():
                _require(exported, scores, f"score the same as {name}", _EXPORT_TOLERANCE)
    return list(exports)


@dataclass(frozen=True)
class _Trainer:
    folder: Path
    overrides: Sequence[str]
    config_dir: Path | str | None
    training: "pd.DataFrame"

    def run(self, test: "pd.DataFrame", *further: str) -> Record:
        folder = Path(mkdtemp(dir=self.folder))
        # A model that sets no validation rows aside when alone would do so in a sweep.
        data = ["data=file", "data.target=label", "split.val=0.2"]
        for key, table in {"path": self.training, "test_path": test}.items():
            table.to_csv(folder / f"{key}.csv", index=False)
            data.append(f"data.{key}={hydra_text(str(folder / f'{key}.csv'))}")
        return api.run(
            *data, *self.overrides, *further, out=folder / "out", config_dir=self.config_dir
        )


def _check_fitting(trainer: _Trainer, test: "pd.DataFrame", record: Record) -> None:
    def scores_of(other: Record, trial: int | None = None) -> Floats:
        return _scores(api.load_model(other, trial=trial, trust_code=True).predict(test))

    scores = scores_of(record)
    _require(scores.sum(axis=1), np.ones(len(test)), "give scores that sum to 1", 1e-6)
    _require(scores, scores.clip(0, 1), "give scores from 0 to 1", 1e-6)
    _require(scores_of(trainer.run(test, "seed=1")), scores, "fit the same from the same seed")
    sweep = trainer.run(test, "seed=0,1,2")
    same_seed = sweep.results[1].trials[0].number
    _require(scores_of(sweep, same_seed), scores_of(record, 0), "fit the same alone and in a sweep")
    other_test = test.assign(red=test["red"] * 9, label=test["label"].to_numpy()[::-1])
    _require(scores_of(trainer.run(other_test, "seed=1")), scores, "learn nothing from test rows")


def _table(rows: int, classes: int, seed: int) -> "pd.DataFrame":
    """Overlapping classes, with a category and missing values."""
    import pandas as pd

    random = np.random.default_rng(seed)
    label = random.integers(0, classes, rows)
    nir = random.normal(label % 2, 0.7)
    return pd.DataFrame(
        {
            "red": random.normal(label, 0.7),
            "nir": np.where(random.random(rows) < 0.1, np.nan, nir),
            "soil": random.choice(_SOILS, rows),
            "label": np.take(["ash", "elm", "oak"], label),
        }
    )


def _scores(predictions: "pd.DataFrame") -> Floats:
    return predictions.filter(like="score_").to_numpy(np.float64)


def _require(found: Floats, expected: Floats, rule: str, tolerance: float = 0.0) -> None:
    if not (gap := np.abs(found - expected).max()) <= tolerance:
        raise AssertionError(f"A family must {rule}; this one is off by {gap:.3g}.")


def _exported_scores(
    model: api.Predictor, test: "pd.DataFrame", folder: Path
) -> Iterator[tuple[str, Floats]]:
    runners: dict[str, tuple[object, Callable[[Path, pd.DataFrame], Floats]]] = {
        "python": (True, _run_python),
        "html": (shutil.which("node"), _run_html),
        "onnx": (find_spec("onnx") and find_spec("onnxruntime"), _run_onnx),
    }
    for name, (can_run, run) in runners.items():
        if can_run and not model.model.classifier.needs_code:
            model.export(name, folder / name)
            yield name, run(folder / name, test[model.inputs])


def _run_python(path: Path, inputs: "pd.DataFrame") -> Floats:
    import pandas as pd

    predict = runpy.run_path(str(path))["predict"]
    return _scores(pd.DataFrame([predict(row) for row in inputs.to_dict("records")]))


def _run_html(path: Path, inputs: "pd.DataFrame") -> Floats:
    """The page's own script up to where it draws the form, under Node.js."""
    import pandas as pd

    data, script = re.findall(r"<script[^>]*>(.*?)</script>", path.read_text("utf-8"), re.DOTALL)
    document = f"const document = {{getElementById: () => ({{textContent: {json.dumps(data)}}})}};"
    rows = inputs.to_json(orient="records", double_precision=15)
    without_form = script.partition("// The form.")[0]
    program = f"{document}{without_form}console.log(JSON.stringify({rows}.map(predict)))"
    done = subprocess.run(["node"], input=program, capture_output=True, text=True, check=True)
    return _scores(pd.DataFrame(json.loads(done.stdout)))


def _run_onnx(path: Path, inputs: "pd.DataFrame") -> Floats:
    import onnxruntime

    x = inputs.assign(soil=inputs["soil"].map(_SOILS.index)).to_numpy(np.float64)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    return session.run(["scores"], {"x": x})[0]
