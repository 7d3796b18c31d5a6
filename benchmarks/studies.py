"""Whole commands on Wilt, as time above that of importing Lightning."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Figure, Usage, run_command, run_python

EPOCHS = "trainer.max_epochs=100"
FAMILIES = "shallow,forest,boosting,svm,linear,tree,maxlike"
REPORT_TIME = """
import sys, time
from wilt_exp import cli
from wilt_exp.experiments import experiment
from wilt_exp.views import files

def timed(work):
    def run(*arguments):
        start = time.perf_counter()
        result = work(*arguments)
        spent.append(time.perf_counter() - start)
        return result
    return run

spent = []
experiment.findings_of = timed(experiment.findings_of)
files.write_report = timed(files.write_report)
cli.main(sys.argv[1:])
print(sum(spent))
"""


def train(folder: Path, *overrides: str, repeats: int = 3) -> tuple[Usage, float]:
    """The quickest of some runs into `folder / "record"`, and the least time spent fitting."""
    usages, fits = [], []
    for _ in range(repeats):
        shutil.rmtree(folder / "record", ignore_errors=True)
        usages.append(run_command("train", *overrides, "out=record", folder=folder))
        fits.append(json.loads((folder / "record/summary.json").read_text())["seconds"]["fit"])
    return min(usages, key=lambda usage: usage.seconds), min(fits)


def report_seconds(folder: Path, *overrides: str) -> float:
    usage = run_python("-c", REPORT_TIME, "train", *overrides, folder=folder)
    return float(usage.output.split()[-1])


def _growth(folder: Path) -> Figure:
    def sweep(sizes: str) -> tuple[str, ...]:
        return "-m", f"model.hidden={sizes}", "seed=range(300)", EPOCHS

    alone, fresh = (train(folder, *sweep(sizes))[0].seconds for sizes in ("11", "range(1,12)"))
    grown = []
    for _ in range(3):
        train(folder, *sweep("range(1,11)"), repeats=1)
        grown.append(run_command("train", *sweep("range(1,12)"), "out=record", folder=folder))
    seconds = min(usage.seconds for usage in grown)
    return Figure(
        "a sweep of 3,000 fits grows by 300",
        f"{seconds:.2f} s",
        f"those 300 alone {alone:.2f} s; all afresh {fresh:.2f} s",
        "as the 300 alone",
        seconds <= 1.1 * alone,
    )


def run(folder: Path) -> Iterator[Figure]:
    imports: list[Usage] = []

    def timed(*overrides: str) -> tuple[Usage, float]:
        # In turns with the import, so that a slow moment of the machine cannot flatter us.
        imports.extend(
            run_python("-c", "import pytorch_lightning", folder=folder) for _ in range(2)
        )
        return train(folder, *overrides)

    single, growing = timed("model.hidden=4")[0], timed("study=growing_neurons", EPOCHS)[0]
    repeated, fit = timed("study=repeated_validation", EPOCHS)
    base = min(usage.seconds for usage in imports)
    sweep = ("-m", "hidden=range(1,11)", "seed=range(3)")
    stock = run_python("-m", "benchmarks.stock", *sweep, folder=folder).seconds

    def above(what: str, usage: Usage, limit: float, peer: str = "") -> Figure:
        extra = usage.seconds - base
        ours = f"{usage.seconds:.2f} s, {extra:+.2f} s"
        return Figure(what, ours, peer, f"+{limit} s", extra <= limit)

    yield Figure("`import pytorch_lightning`", f"{base:.2f} s")
    yield above("one fit", single, 2.7)
    yield above("growing neurons, 30 fits", growing, 3.2, f"stock Hydra + Lightning {stock:.1f} s")
    peer = f"the same, {(stock - base) * 100 / 60:.0f} min by extrapolation"
    yield above("repeated validation, 3,000 fits", repeated, 6.5, peer)
    megabytes = (folder / "record/report.html").stat().st_size / 1e6
    yield Figure("its page", f"{megabytes:.1f} MB", "", "8 MB", megabytes < 8)
    families = train(folder, "-m", "study=repeated_validation", f"model={FAMILIES}", repeats=2)[0]
    yield above("repeated validation of seven families, at their default epochs", families, 20)
    large, large_fit = train(folder, "study=repeated_validation", "study.repeats=1000", EPOCHS)
    yield Figure(
        "30,000 fits: fit time",
        f"{large_fit:.2f} s, {large_fit / fit:.1f}× that of 3,000 (command {large.seconds:.1f} s)",
        "",
        "11×",
        large_fit <= 11 * fit,
    )
    yield Figure(
        "30,000 fits: peak memory",
        f"{large.megabytes:,.0f} MB",
        "",
        "1.5 GB",
        large.megabytes < 1500,
    )
    yield _growth(folder)
    for what, overrides, limit in (
        ("one fit", (), 0.7),
        ("3,000 fits", ("study=repeated_validation", EPOCHS), 1.5),
    ):
        seconds = min(report_seconds(folder, *overrides) for _ in range(2))
        yield Figure(
            f"analysis and report of {what}", f"{seconds:.2f} s", "", f"{limit} s", seconds <= limit
        )
