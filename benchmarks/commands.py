"""Every command on a small and a large input, as a process and through the Python API."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

import wilt_exp
from benchmarks.measure import Figure, best_time, run_command, run_python

FORMAT_1 = Path(__file__).parents[1] / "tests" / "fixtures" / "format1"
REFUSED = """
from wilt_exp.cli import main
try:
    main(["train", "model.hidden=0"])
except SystemExit:
    pass
"""


def write_table(path: Path, rows: int, inputs: int, classes: int) -> list[str]:
    """Overlapping Gaussian classes. Returns the overrides that train on them."""
    rng = np.random.default_rng(0)
    label = rng.integers(0, classes, rows)
    x = rng.normal(size=(classes, inputs))[label] * 2 / np.sqrt(inputs) + rng.normal(
        size=(rows, inputs)
    )
    pd.DataFrame(x.round(4)).add_prefix("b").assign(label=[f"c{n}" for n in label]).to_csv(
        path, index=False
    )
    return ["data=file", f"data.path={path}", "data.target=label"]


def run(folder: Path) -> Iterator[Figure]:
    small = wilt_exp.run(out=folder / "small").path
    for what, work in {
        "`--help`": partial(run_command, "train", "--help", folder=folder),
        "a config error": partial(run_python, "-c", REFUSED, folder=folder),
    }.items():
        seconds = best_time(work)
        yield Figure(what, f"{seconds:.2f} s", "", "1 s", seconds < 1)
    yield from _training(folder)
    yield from _listing(folder, small)
    yield from _using(folder, small)


def _both(
    what: str, folder: Path, arguments: list[object], call: Callable[[], object] | None
) -> Figure:
    usage = run_command(*arguments, folder=folder)
    api = f"; API {best_time(call, 1):.2f} s" if call else ""
    return Figure(what, f"{usage.seconds:.2f} s, {usage.megabytes:,.0f} MB{api}")


def _training(folder: Path) -> Iterator[Figure]:
    tall = write_table(folder / "tall.csv", 100_000, 20, 2)
    wide = write_table(folder / "wide.csv", 3000, 2000, 4)
    many = write_table(folder / "many.csv", 20_000, 20, 100)
    for what, overrides in {
        "Wilt, shallow": [],
        "Wilt, tree": ["model=tree"],
        **{f"Wilt, {name}": [f"model={name}"] for name in ("forest", "boosting", "linear", "svm")},
        "2,000 rows, auto": write_table(folder / "usual.csv", 2000, 20, 4),
        "300 rows of 2,000 columns, auto": write_table(folder / "short.csv", 300, 2000, 4),
        "100,000 rows, auto": tall,
        "100,000 rows, shallow": [*tall, "model=shallow"],
        **{
            f"100,000 rows, {name}": [*tall, f"model={name}"]
            for name in ("forest", "boosting", "linear")
        },
        "100,000 rows, growing neurons": [*tall, "study=growing_neurons"],
        "2,000 columns, shallow": [*wide, "model=shallow"],
        "2,000 columns, tree": [*wide, "model=tree"],
        "2,000 columns, forest": [*wide, "model=forest"],
        "100 classes, shallow": [*many, "model=shallow"],
        "100 classes, maxlike": [*many, "model=maxlike"],
        "a sweep of 3,000 seeds": ["seed=range(3000)"],
        "a search of 200 candidates": ["study=search", "study.trials=200"],
        "a search of 2,000 candidates (10,000 fits)": ["study=search", "study.trials=2000"],
    }.items():
        call = partial(wilt_exp.run, *overrides, out=mkdtemp(dir=folder))
        yield _both(f"`train`: {what}", folder, ["train", "-m", *overrides], call)


def _listing(folder: Path, record: Path) -> Iterator[Figure]:
    """Copies of single runs, sweeps and studies. Each has a seed of its own in its config."""
    sweep = wilt_exp.run("model.hidden=2,4", "seed=0,1", out=folder / "sweep").path
    repeats = "model=tree,linear", "study=repeated_validation", "study.repeats=3"
    originals = {
        "format 2": [record, sweep, wilt_exp.run(*repeats, out=folder / "repeats").path],
        "format 1": [FORMAT_1 / name for name in ("shallow", "sweep", "repeated")],
    }
    query = "--where", "model!=tree accuracy>0.5", "--sort", "test/macro_f1"
    for name, records in originals.items():
        many = folder / name
        for number in range(1000):
            _copy_small_files(records[number % len(records)], many / str(number), seed=number)
        for how, flags in {"": (), ", filtered and sorted": query}.items():
            seconds = best_time(partial(run_command, "list", many, *flags, folder=folder))
            what = f"`list`: 1,000 records of {name}{how}"
            yield Figure(what, f"{seconds:.2f} s", "", "1 s", seconds < 1)


def _copy_small_files(record: Path, copy: Path, seed: int) -> None:
    bulky = shutil.ignore_patterns("*.html", "*.parquet", "*.csv", "*.safetensors")
    config = shutil.copytree(record, copy, ignore=bulky) / "config.yaml"
    config.write_text(config.read_text().replace("\nseed: 0\n", f"\nseed: {seed}\n"))


def _using(folder: Path, small: Path) -> Iterator[Figure]:
    large = wilt_exp.run(
        "study=repeated_validation", "experiment=wilt_best", out=folder / "large"
    ).path
    for rows in (500, 500_000):
        frame = pd.DataFrame(
            np.random.default_rng(0).uniform(20, 500, (rows, 5)).round(4),
            columns=wilt_exp.load_model(small).inputs,
        )
        frame.to_csv(folder / "rows.csv", index=False)
        yield _both(
            f"`predict`: {rows:,} rows, 24 networks",
            folder,
            ["predict", large, "rows.csv", "-o", "scored.csv"],
            partial(wilt_exp.load_model(large).predict, frame),
        )
    for kind, name in (("python", "model.py"), ("html", "model.html"), ("onnx", "model.onnx")):
        call = partial(wilt_exp.load_model(large).export, kind, folder / name)
        yield _both(
            f"`export`: {kind}, 24 networks",
            folder,
            ["export", large, "--format", kind, "-o", name],
            call,
        )
    yield _both(
        "`compare`: 1 and 2,400 fits", folder, ["compare", small, large, "-o", "page.html"], None
    )
    for what, record in (("1 fit", small), ("2,400 fits", large)):
        yield _both(f"`publish --offline`: {what}", folder, ["publish", record, "--offline"], None)
