"""Every pair of choices works through training, predict and export, or is refused before a fit."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest

import wilt_exp
from tests.experiments.tables import as_data, plot_data, plots, settings_of
from tests.scenes import noise, pixel_box, write_image, write_sites
from wilt_exp.base.errors import UserError

NETWORK = ["trainer.max_epochs=2"]
CHOICES = {
    "data": [
        "wilt_derived",
        "wilt_official",
        "covertype_sample",
        "nc_landsat",
        "grouped",
        "supplied",
        "raster",
    ],
    "model": {
        "shallow": ["model=shallow", *NETWORK],
        "ensemble": ["model=shallow", "model.ensemble=true", *NETWORK],
        "deep": [
            "model=deep",
            "model.widths=[8]",
            "model.frequencies=1",
            "trainer.batch_size=512",
            *NETWORK,
        ],
        "auto": ["model=auto", "model.effort=low", "model.members.large_boosting=null"],
        "linear": ["model=linear"],
        "svm": ["model=svm", "model.max_rows=5000"],
        "tree": ["model=tree"],
        "maxlike": ["model=maxlike"],
        "forest": ["model=forest", "model.trees=3"],
        "boosting": ["model=boosting", *NETWORK],
    },
    "split": {
        **{
            name: [f"split={name}"]
            for name in ("auto", "stratified", "random", "official", "group", "blocks")
        },
        "folds": ["split.folds=2"],
    },
    "study": {
        "none": [],
        "sweep": ["seed=0,1"],
        "growing_neurons": ["study=growing_neurons"],
        "search": ["study=search", "study.trials=2", "study.val_seeds=1"],
        **{
            name: [f"study={name}", "study.repeats=1"]
            for name in ("repeated_validation", "overfitting", "cleaning", "imbalance")
        },
    },
    "features": ["standard", "log", "pca", "canonical", "none"],
    "export": ["python", "html", "onnx", "rules"],
}
SUFFIXES = {"python": "py", "html": "html", "onnx": "onnx", "rules": "txt"}
GROUPED, SUPPLIED = ("nc_landsat", "grouped", "raster"), ("wilt_official", "supplied")


def refusal(case):
    """What the error must say, for the combinations that make no sense."""
    data, model, split, study = (case[key] for key in ("data", "model", "split", "study"))
    if study == "growing_neurons" and model not in ("shallow", "ensemble"):
        return "needs model=shallow"
    if study == "overfitting" and model not in ("shallow", "deep", "boosting"):
        return "epochs of single networks"
    if model == "auto" and study == "search":
        return "nothing to search"
    if split == "official" and data not in SUPPLIED:
        return "needs a supplied test set"
    if split in ("group", "blocks") and data not in GROUPED:
        return f"split={split} needs"
    if split == "folds" and data in SUPPLIED:
        return "comes with its own"
    if model == "svm" and data == "covertype_sample":
        return "model.max_rows"
    return None


def pairs_of(case):
    return set(itertools.combinations(case.items(), 2))


def covering_cases():
    """Greedily: workable cases for every pair that has one, then refused ones for the rest."""
    every = [
        dict(zip(CHOICES, values, strict=True)) for values in itertools.product(*CHOICES.values())
    ]
    random.Random(0).shuffle(every)
    cases, covered = [], set()
    for refused in (False, True):
        pool = [(case, pairs_of(case)) for case in every if bool(refusal(case)) == refused]
        while pool := [own for own in pool if not own[1] <= covered]:
            case, pairs = max(pool[:500], key=lambda own: len(own[1] - covered))
            cases.append(case)
            covered |= pairs
    return cases


def data_overrides(name, folder):
    if name == "grouped":
        return plot_data(folder / "plots.csv")
    if name == "supplied":
        plots(seed=1).to_csv(folder / "test.csv", index=False)
        keys = [f"data.test_path={folder / 'test.csv'}", "data.ids=[stand,east,north]"]
        return [*as_data(plots(), folder / "plots.csv"), *keys]
    if name == "raster":
        boxes = [("ab"[n % 2], pixel_box(5 * n, 3 * n, 5 * n + 4, 3 * n + 9)) for n in range(10)]
        image, sites = (
            write_image(folder / "image.tif", noise()),
            write_sites(folder / "sites.gpkg", boxes),
        )
        return ["data=raster", f"data.images=[{image}]", f"data.labels={sites}"]
    return [f"data={name}"]


@pytest.mark.parametrize("case", covering_cases(), ids=lambda case: "-".join(case.values()))
def test_combination(case, train, tmp_path):
    data = data_overrides(case["data"], tmp_path)
    overrides = [*data, f"features={case['features']}"]
    overrides += [text for key in ("model", "split", "study") for text in CHOICES[key][case[key]]]
    if "model=shallow" in overrides and case["study"] not in ("none", "sweep", "search"):
        overrides += ["model.max_hidden=2", *(["model.starts=1"] * (case["model"] == "shallow"))]
    if reason := refusal(case):
        with pytest.raises(UserError, match=reason):
            train(*overrides, out="record")
        assert not (tmp_path / "record").exists()
        return
    record = train(*overrides)
    model, table = wilt_exp.load_model(record), record.predictions
    assert table.filter(like="score_").sum(axis=1).to_numpy() == pytest.approx(1)

    dataset = settings_of(*data, "model=tree").data.load()
    scored = model.predict(as_frame(dataset))
    np.testing.assert_allclose(
        scored.filter(like="score_"), model.model.scores(dataset.x[:50]), atol=1e-9
    )

    exported = tmp_path / f"model.{SUFFIXES[case['export']]}"
    if case["export"] == "rules" and case["model"] != "tree":
        with pytest.raises(UserError, match="tree"):
            model.export("rules", exported)
    else:
        model.export(case["export"], exported)
        assert exported.stat().st_size


def as_frame(dataset):
    return pd.DataFrame(
        {
            column.name: values
            if column.categories is None
            else np.array(column.categories)[values.astype(int)]
            for column, values in zip(dataset.inputs, dataset.x[:50].T, strict=True)
        }
    )
