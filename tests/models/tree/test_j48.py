"""Weka's J48, run as `J48 -B -t FILE`, is an independent C4.5."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import wilt_exp
from tests.models.tree.fitting import fit_tree, noisy_table
from wilt_exp.data.file import File
from wilt_exp.deploy.loading import open_model

WEKA = Path("/usr/share/java/weka.jar")
needs_weka = pytest.mark.skipif(
    not (WEKA.is_file() and shutil.which("java")), reason="Debian's weka is not installed"
)

# What Weka 3.6.14 prints: target, leaves, training accuracy in percent, root test.
J48 = {
    "iris": ("class", 5, 98.00, "petalwidth <= 0.6"),
    # On the file as it is, J48 has 30 leaves and 96.26%: see the test of glass below.
    "glass": ("Type", 26, 93.93, "Ba <= 0.27"),
    "diabetes": ("class", 20, 84.11, "plas <= 127"),
    "ionosphere": ("class", 18, 99.72, "a05 <= 0.0409"),
    "weather.numeric": ("play", 4, 85.71, "outlook = overcast"),
    "contact-lenses": ("contact-lenses", 4, 91.67, "tear-prod-rate = reduced"),
    "labor": ("class", 7, 96.49, "wage-increase-first-year <= 2.5"),
    "vote": ("Class", 6, 97.24, "physician-fee-freeze = n"),
    "breast-cancer": ("Class", 22, 84.27, "deg-malig = 3"),
    "credit-g": ("class", 99, 90.50, "checking_status = no checking"),
    "soybean": ("class", 45, 96.78, "stem = norm"),
}


def run_j48(x, y, categorical, folder):
    """The column and value of each test, depth first."""
    kinds = ["{0,1,2,3,4}" if column in categorical else "numeric" for column in range(x.shape[1])]
    lines = [
        "@relation table",
        *(f"@attribute x{column} {kind}" for column, kind in enumerate(kinds)),
        f"@attribute class {{{','.join(map(str, np.unique(y)))}}}",
        "@data",
        *(",".join(f"{v:.12g}" for v in row).replace("nan", "?") for row in np.c_[x, y]),
    ]
    (folder / "table.arff").write_text("\n".join(lines))
    command = [
        "java",
        "-cp",
        WEKA,
        "weka.classifiers.trees.J48",
        "-B",
        "-no-cv",
        "-t",
        "table.arff",
    ]
    printed = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    return [(int(c), float(v)) for c, v in re.findall(r"x(\d+) <?= ([-\d.]+)", printed)]


def depth_first(tree, node=0):
    if tree.is_leaf[node]:
        return []
    below = depth_first(tree, tree.child[node]) + depth_first(tree, tree.child[node] + 1)
    return [(tree.column[node], tree.value[node]), *below]


@pytest.mark.parametrize("name", J48)
def test_classic_files_give_j48s_figures(name, shared_data, tmp_path):
    target, leaves, accuracy, root = J48[name]
    data = ("data=file", f"data.path={shared_data / 'c45' / name}.arff", f"data.target={target}")
    record = wilt_exp.run(*data, "model=tree", "split.val=0", "split.test=0", out=tmp_path / "r")
    assert record.summary["model"]["leaves"] == leaves
    assert round(100 * record.summary["train"]["accuracy"], 2) == accuracy
    model = open_model(record.path)
    tree = model.classifier.describe(model.frame.transform, model.classes)[0]
    column = tree.column[0]
    sign = "=" if tree.categorical[column] else "<="
    assert f"{tree.columns[column]} {sign} {tree.value[0]}" == root


@needs_weka
def test_glass_differs_only_because_j48_takes_close_values_as_tied(shared_data, tmp_path):
    """Refractive indices differ by as little as 0.00001, where J48 tries no threshold."""
    glass = File(source="file", path=str(shared_data / "c45" / "glass.arff"), target="Type").load()
    in_larger_units = (glass.x * 1000).round(6)
    assert len(run_j48(glass.x, glass.y, [], tmp_path)) + 1 == 30
    ours = [(column, round(1000 * v, 6)) for column, v in depth_first(fit_tree(glass.x, glass.y))]
    assert run_j48(in_larger_units, glass.y, [], tmp_path) == ours


@needs_weka
@pytest.mark.parametrize(("rows", "levels", "missing"), [(4000, 1000, 0), (2000, 20, 0.15)])
def test_every_test_of_a_large_tree_is_j48s(rows, levels, missing, tmp_path):
    x, y = noisy_table(0, rows, columns=6, classes=4, levels=levels, missing=missing)
    x[:, :2] = x[:, :2] * 5 // levels
    expected = run_j48(x, y, [0, 1], tmp_path)
    assert len(expected) > 50
    assert depth_first(fit_tree(x, y, [0, 1])) == expected
