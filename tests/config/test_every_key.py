"""Each key of each file in conf/ either changes what an experiment gives, or is refused.

Groups and keys are found in conf/, and values by trial, so a new key is tested without being named
here. If it fails, make it take effect, or give it a rule in `config/idle_keys.py`.
"""

import itertools
import re
from functools import cache

import numpy as np
import pytest
import yaml

from tests.experiments.tables import as_data, designed, plots
from tests.scenes import noise, pixel_box, write_image, write_sites
from wilt_exp.base.documents import flattened, is_within, lookup, to_json, updated
from wilt_exp.base.errors import UserError
from wilt_exp.base.hydra_text import hydra_text
from wilt_exp.config.composer import CONF, Composer
from wilt_exp.config.settings import check_settings, checked
from wilt_exp.experiments import experiment, finishing, preparation

ELSEWHERE = {
    "hydra": "test_hydra_job.py and test_optuna_sweeper.py set its keys",
    "experiment": "its files hold only keys of other groups",
    "wandb": "tests/trackers reads its keys back from W&B",
    "logger": "tests/trackers/loggers sets every key of its files, and reads the effect back",
    "out": "every run here sets it",
    "analyses": "it has no keys of its own",
    "study.arms": "its keys are the names of arms",
    "model.members": "tests/models/auto has the tables that reach their limits",
    "study.prune": "test_studies.py has the slow fits that it needs",
    "trainer.threads": "it changes the speed alone",
    "trainer.deterministic": "on the CPU it changes nothing but torch's mode",
    "trainer.detect_anomaly": "it shows only where a gradient is not finite",
    "data.letter_case": "tests/data has the labels that it needs",
}
SAME_KEYS = ("data=covertype", "data=covertype_sample", "data=nc_landsat", "model=deep_large")
"""They take long, and only set keys that other options have. A path is tested with data=file."""
NAMES_OF_CODE = ("kind", "family", "source", "variant")
"""Choosing an option sets these."""
SMALL = {
    "trainer.max_epochs": 3,
    "cleaning.factor": 0.5,
    "model.trees": 3,
    "model.widths": [4],
    "model.max_hidden": 2,
    "model.starts": 1,
    "study.repeats": 2,
    "study.trials": 3,
    "study.val_seeds": 1,
    "study.batch": 1,
    "study.startup_trials": 1,
}
"""They replace the defaults wherever a config has the key, to suit a small table."""
NEEDS = {
    "trainer.patience": ["trainer.max_epochs=40"],
}
"""What else a key needs, to show its effect."""
VALUES = (2, 1, 0, 0.01, 0.3, 20, "red", ["red"], [0], {"seconds": 1e-6})


def keys_of(path):
    is_global = path.parent == CONF or "@package _global_" in path.read_text()
    document = yaml.safe_load(path.read_text()) or {}
    document.pop("defaults", None)
    keys = flattened(document, "" if is_global else f"{path.parent.name}.")
    return [key for key in keys if key.rpartition(".")[2] not in NAMES_OF_CODE]


def keys_by_option():
    """Its own; those of its siblings, which a + can add; and for a model, the trainer's."""
    shared = keys_of(CONF / "config.yaml")
    found = {"model=shallow": [key for key in shared if not is_within(key, "trainer")]}
    for group in sorted(p for p in CONF.iterdir() if p.is_dir() and p.name not in ELSEWHERE):
        options = {f"{group.name}={p.stem}": keys_of(p) for p in sorted(group.glob("*.yaml"))}
        for option, keys in options.items():
            others = []
            if group.name == "model":
                others = [key for key in shared if is_within(key, "trainer")]
            elif group.name not in ("data", "study"):
                others = [key for own in options.values() for key in own if key.count(".") == 1]
            found[option] = list(dict.fromkeys([*found.get(option, []), *keys, *others]))
    return {
        option: [key for key in keys if not is_within(key, *ELSEWHERE)]
        for option, keys in found.items()
        if option not in SAME_KEYS
    }


KEYS = keys_by_option()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("every_key")


@pytest.fixture(scope="module")
def inputs(folder):
    """The overrides for a table with something for every key, and those of special options."""
    frame = plots(rows=160, classes=("ash", "oak")).drop(columns="stand")
    frame["blue"] = np.random.default_rng(1).normal(frame["label"] == "oak").round(3)
    frame.loc[::40, "red"] = -9999
    frame.loc[5:8, "blue"] = [1e7, -1e7, 2e7, -2e7]
    frame.iloc[-20:] = frame.iloc[20:40].to_numpy()
    frame["plot"] = frame.index // 2
    table = [*as_data(frame, folder / "plots.csv"), "data.group=plot"]
    frame[:40].assign(plot=900, blue=0.5).to_csv(folder / "test.csv", index=False)
    sites = [("ab"[n % 2], pixel_box(4 * n, 5, 4 * n + 3, 10)) for n in range(12)]
    three_noisy_classes = [*table, "data.target=soil"]
    return table, {
        "split=official": [*table, f"data.test_path={folder / 'test.csv'}"],
        "split=blocks": [*table, "data.coordinates=[east,north]"],
        "model=sklearn": [*table, "model._target_=sklearn.tree.DecisionTreeClassifier"],
        "model=auto": [*table, "model.effort=low"],
        "data=file": table,
        **dict.fromkeys(("features=canonical", "model=tree", "model=forest"), three_noisy_classes),
        "data=raster": [
            f"data.images={write_image(folder / 'image.tif', noise() // 40)}",
            f"data.labels={write_sites(folder / 'sites.gpkg', sites)}",
        ],
    }


@pytest.fixture(scope="module")
def outcome(folder):
    """Runs an experiment without its slow ends: reading again, the analyses and the report."""
    numbers, composed, load = itertools.count(), {}, Composer.load

    def load_once(composer, overrides):
        if tuple(overrides) not in composed:
            whole = composed[tuple(overrides)] = load(composer, overrides)
            for key, value in SMALL.items():
                section, name = key.split(".")
                if name in (whole.get(section) or ()):
                    whole[section][name] = value
        return composed[tuple(overrides)]

    def run(*overrides):
        design = designed(*overrides, f"out={folder / str(next(numbers)).zfill(4)}")
        record = experiment.run_experiment(design)
        trials = record.trials.drop(columns=record.trials.filter(like="seconds").columns)
        found = record.findings.outcome
        shown = found and (found.answer, found.found, found.testing, found.remarks, found.parts)
        return to_json(
            [trials.to_csv(), record.curves.to_csv(), shown, design.tags, files_of(record)]
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Composer, "load", load_once)
        patch.setattr(preparation, "_loaded", cache(preparation._loaded))
        patch.setattr(finishing, "_analysed", lambda design, subject: [])
        patch.setattr(experiment, "write_result_files", lambda record: None)
        yield run


def files_of(record):
    """Its names, and the sizes of the files that others wrote, such as checkpoints."""
    folders = (own for own in record.path.iterdir() if own.name not in ("batches", "store"))
    paths = sorted(path for own in folders for path in [own, *own.rglob("*")])
    return [
        (str(path.relative_to(record.path)), path.parent != record.path and path.stat().st_size)
        for path in paths
    ]


def other_values(design, key):
    """Values of the key's type, but for the present one. The refusal of "?" lists its words."""
    config = design.arms[0].config

    def type_error(value):
        changed = updated(config, {key: value})
        try:
            check_settings(changed)
            checked(type(design.study), changed["study"], "study")
        except UserError as error:
            return str(error) if re.match(r"\S+ must be", str(error)) else ""
        return ""

    words = re.findall(r"'(\w+)'", type_error("?"))
    return (v for v in (*words, *VALUES) if v != lookup(config, key) and not type_error(v))


@pytest.mark.parametrize("option", KEYS)
def test_a_key_changes_the_outcome_or_is_refused(option, inputs, outcome):
    (table, special), group = inputs, option.partition("=")[0]
    model = "maxlike" if group in ("data", "split", "cleaning", "features") else "shallow"
    base = [f"model={model}", *special.get(option, [] if group == "data" else table), option]
    design, usual = designed(*base), cache(outcome)

    def matters(key):
        overrides = [*base, *NEEDS.get(key, [])]
        for value in other_values(design, key):
            try:
                changed = outcome(*overrides, f"++{key}={hydra_text(value)}")
            except UserError:
                return True
            if changed != usual(*overrides):
                return True
        return False

    assert [key for key in KEYS[option] if not matters(key)] == []


def test_the_outcome_depends_on_the_settings_alone(inputs, outcome):
    """Else every key would seem to change it."""
    table, _ = inputs
    for option in ("model=shallow", "study=search", "study=repeated_validation"):
        assert outcome(*table, option) == outcome(*table, option, "trainer.threads=1")
