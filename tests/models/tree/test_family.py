"""Trees and maximum likelihood, from the command line to the record."""

import subprocess
import sys

import pytest

import wilt_exp
from wilt_exp.base.errors import UserError
from wilt_exp.deploy.loading import open_model


def test_the_terminal_and_the_report_show_the_tree(command, open_page, tmp_path):
    done = command("train", "model=tree", "out=r")
    model = open_model(tmp_path / "r")
    tree = model.classifier.describe(model.frame.transform, model.classes)[0]
    name, value = tree.columns[tree.column[0]], f"{float(tree.value[0]):.5g}"
    assert f"{name} <= {value}" in done.stdout
    assert "After error-based pruning" in done.stdout
    page = open_page(tmp_path / "r" / "report.html")
    assert f"{name} ≤ {value}" in page.get_by_role("treeitem").nth(1).inner_text()


def test_pruning_is_recorded_and_the_training_error_is_the_summarys(tmp_path):
    record = wilt_exp.run("model=tree", "model.pruning=reduced_error", out=tmp_path / "r")
    trial = record.trials.iloc[0]
    assert record.summary["model"]["leaves"] == trial["pruned/leaves"] < trial["grown/leaves"]
    assert record.summary["train"]["accuracy"] == pytest.approx(1 - trial["pruned/train_error"])


@pytest.mark.parametrize("model", ["tree", "maxlike"])
def test_class_weights_are_off_until_asked_for(model, tmp_path):
    plain, balanced = (
        wilt_exp.run("data=wilt_official", f"model={model}", *more, out=tmp_path / name).summary
        for name, more in {"plain": [], "balanced": ["loss.weights=balanced"]}.items()
    )
    assert set(plain["data"]["class_weights"].values()) == {1}
    assert balanced["test"]["recall"]["w"] > plain["test"]["recall"]["w"]


@pytest.mark.parametrize("model", ["tree", "maxlike"])
def test_the_default_search_tries_the_familys_own_keys(model, tmp_path):
    record = wilt_exp.run(f"model={model}", "study=search", "study.trials=5", out=tmp_path / "r")
    key = {"tree": "model.confidence", "maxlike": "model.shrinkage"}[model]
    assert record.trials[key].nunique() >= 4


@pytest.mark.parametrize(
    ("overrides", "named"),
    [
        ("model=tree model.pruning=reduced_error split.val=0", "reduced_error"),
        ("model=tree model.criterion=twoing", "gain_ratio"),
        ("model=tree model.confidence=0.9", "model.confidence"),
        ("model=tree study=growing_neurons", "needs model=shallow"),
        ("model=maxlike study=overfitting", "epochs of single networks"),
        ("model=maxlike model.priors=[1,2,3]", "model.priors"),
    ],
)
def test_what_cannot_work_is_refused(overrides, named, tmp_path):
    with pytest.raises(UserError, match=named):
        wilt_exp.run(*overrides.split(), out=tmp_path / "r")


def test_neither_model_imports_torch(tmp_path):
    program = (
        "import sys, wilt_exp\n"
        "for model in ('tree', 'maxlike'): wilt_exp.run(f'model={model}', out=model)\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 0
