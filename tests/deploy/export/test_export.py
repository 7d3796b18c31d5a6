import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from tests.deploy import sample_models as samples
from tests.deploy.sample_models import CLASSES, INPUTS, as_frame, sample_model, sample_rows
from wilt_exp.base.errors import UserError
from wilt_exp.deploy.export import export_model
from wilt_exp.deploy.predict import predict_frame
from wilt_exp.evaluation.decision import Decision
from wilt_exp.models.classifier import Classifier, State

CALIBRATED = Decision(slope=0.6, intercept=-0.4, threshold=0.3, calibrated=True)
MODELS = {
    "network": {},
    "calibrated, log": {"log": True, "decision": CALIBRATED},
    "embedding, pca": {"family": samples.embedded, "classes": 3, "kind": "pca"},
    "ensemble": {"family": samples.ensemble, "classes": 3},
    "blend": {"family": samples.blend, "classes": 3, "kind": "none"},
    "blend, calibrated": {"family": samples.blend, "kind": "none", "decision": CALIBRATED},
    "svm": {"family": samples.kernel_machine, "classes": 3},
    "maxlike": {"family": samples.gaussians},
    "tree": {"family": samples.tree, "classes": 3, "kind": "none"},
    "tree, log": {"family": samples.tree, "log": True, "decision": CALIBRATED},
    "tree, canonical": {"family": samples.tree, "classes": 3, "kind": "canonical"},
    "forest": {"family": samples.forest, "classes": 3, "kind": "none"},
    "boosting, log": {"family": samples.boosted, "log": True, "decision": CALIBRATED},
}
# The training rows lie exactly on a tree's thresholds; the others reach beyond the range.
X = np.vstack([sample_rows(200, seed=0), sample_rows(200, seed=5)])


@pytest.fixture(params=MODELS)
def model(request):
    return sample_model(**MODELS[request.param])


def rows_of(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def assert_agrees(model, predicted, scores):
    expected = predict_frame(model, as_frame(X))
    assert list(predicted) == list(expected["predicted"])
    np.testing.assert_allclose(scores, expected.filter(like="score_"), rtol=0, atol=1e-5)


def assert_results_agree(model, results):
    scores = [[result[f"score_{label}"] for label in model.classes] for result in results]
    assert_agrees(model, [result["predicted"] for result in results], scores)


def bare_python(folder, *arguments, given=""):
    """An interpreter that sees no installed package."""
    command = [sys.executable, "-S", "-E", *arguments]
    return subprocess.run(command, cwd=folder, input=given, capture_output=True, text=True)


def python_results(model, rows, folder):
    export_model(model, "python", folder / "exported.py")
    script = (
        "import exported, json; print(json.dumps([*map(exported.predict, json.loads(input()))]))"
    )
    done = bare_python(folder, "-c", script, given=json.dumps(rows))
    return json.loads(done.stdout) if done.returncode == 0 else done.stderr


def test_python_agrees_with_predict(model, tmp_path):
    results = python_results(model, rows_of(as_frame(X)), tmp_path)
    assert_results_agree(model, results)
    flags = predict_frame(model, as_frame(X))["outside_range"]
    assert [result["outside_range"] for result in results] == list(flags)
    assert any(flags)


def test_python_checks_its_example_and_notices_damage(tmp_path):
    path = tmp_path / "exported.py"
    export_model(sample_model(), "python", path)
    assert "Check passed" in bare_python(tmp_path, path).stdout
    path.write_text(path.read_text().replace('"tanh", ', '"relu", '))
    done = bare_python(tmp_path, path)
    assert done.returncode == 1
    assert "Check failed" in done.stderr


def test_python_has_an_example_when_no_row_was_held_out(tmp_path):
    model = sample_model()
    export_model(
        replace(model, frame=replace(model.frame, example=None)), "python", tmp_path / "m.py"
    )
    assert "made-up" in (tmp_path / "m.py").read_text()
    assert bare_python(tmp_path, "m.py").returncode == 0


def test_python_reads_cells_as_predict_does(tmp_path):
    model = sample_model(missing=["-9999", "n.d."])
    names = [column.name.upper() for column in INPUTS]
    cells = [["95.5", " CLAY ", "-9999.0", "n.d."], [95.5, "peat", 0.2, ""], [1e4, "NA", 0, 1]]
    rows = [dict(zip(names, row, strict=True)) for row in cells]
    expected = predict_frame(model, pd.DataFrame(rows)).drop(columns=names)
    for found, wanted in zip(python_results(model, rows, tmp_path), rows_of(expected), strict=True):
        assert found == pytest.approx(wanted, abs=1e-5)


def test_python_refuses_an_absent_input_and_a_word(tmp_path):
    row = rows_of(as_frame(X))[0]
    assert "lacks ['__proto__']" in python_results(
        sample_model(), [{k: v for k, v in row.items() if k != "__proto__"}], tmp_path
    )
    assert "finite number; got 'oak'" in python_results(
        sample_model(), [row | {"__proto__": "oak"}], tmp_path
    )


def test_onnx_agrees_with_predict(model, tmp_path):
    path = tmp_path / "m.onnx"
    export_model(model, "onnx", path)
    onnx.checker.check_model(path, full_check=True)
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    assert_agrees(model, *session.run(["predicted", "scores"], {"x": X}))
    inputs = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    assert [column["name"] for column in inputs] == [column.name for column in INPUTS]


def test_onnx_without_the_extra_gives_the_install_command(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(UserError, match=r'pip install ".\[onnx\]"'):
        export_model(sample_model(), "onnx", tmp_path / "m.onnx")


@pytest.fixture
def calculator(open_page, tmp_path):
    def open_calculator(model):
        export_model(model, "html", tmp_path / "m.html")
        return open_page(tmp_path / "m.html")

    return open_calculator


def shown_scores(page):
    return [float(text) for text in page.locator(".score output").all_text_contents()]


def test_page_agrees_with_predict(model, calculator):
    rows = json.dumps(rows_of(as_frame(X)))
    assert_results_agree(model, calculator(model).evaluate("r => JSON.parse(r).map(predict)", rows))


def test_page_follows_what_is_typed_and_keeps_names_as_text(calculator):
    model = sample_model(classes=3)
    page = calculator(model)
    assert page.locator("label").all_text_contents() == [column.name for column in INPUTS]
    example = model.scores(model.frame.example[None])[0]
    assert shown_scores(page) == pytest.approx(example, abs=1e-4)

    page.fill("#input-0", "1000,5")
    page.select_option("#input-1", label="<i>sand</i>")
    page.fill("#input-2", "0.25")
    expected = model.scores(np.array([[1000.5, 2, 0.25, -2]]))[0]
    assert shown_scores(page) == pytest.approx(expected, abs=1e-4)
    assert page.text_content("#predicted") == CLASSES[expected.argmax()]
    assert INPUTS[0].name in page.text_content("#warning")

    for unreadable in ("tall", "1,234"):
        page.fill("#input-2", unreadable)
        assert page.text_content("#predicted") == "–"
    page.click("#example")
    assert shown_scores(page) == pytest.approx(example, abs=1e-4)
    page.click("#clear")
    assert set(page.locator("output").all_text_contents()) == {"–"}


def test_a_slider_sets_its_input_and_its_curve_is_the_score(calculator):
    model = sample_model()
    page = calculator(model)
    page.locator("[type=range]").first.fill("1")
    assert float(page.input_value("#input-0")) == pytest.approx(model.frame.high[0], abs=0.5)
    curve = page.wait_for_selector("polyline[points]", state="attached").get_attribute("points")
    at_the_end = 1 - float(curve.split(",")[-1])
    assert at_the_end == pytest.approx(shown_scores(page)[1], abs=0.01)


class OwnModule(Classifier):
    scores = size = from_state = None

    def state(self):
        return State("custom", {}, {})


@pytest.mark.parametrize("kind", ["python", "html", "onnx", "rules"])
def test_a_users_own_module_is_refused(kind, tmp_path):
    with pytest.raises(UserError, match=r"own nn\.Module|tree"):
        export_model(replace(sample_model(), classifier=OwnModule()), kind, tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", ["python", "html", "onnx"])
def test_too_large_an_ensemble_is_refused(kind, monkeypatch, tmp_path):
    monkeypatch.setattr("wilt_exp.deploy.export.tree_ensemble.MOST_VOTES", 100)
    with pytest.raises(UserError, match=r"at most 100\. Use wilt-exp predict .* model\.trees"):
        export_model(sample_model(samples.forest), kind, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"no format 'pdf'\. Choose one of python, html"):
        export_model(sample_model(), "pdf", tmp_path / "out")
