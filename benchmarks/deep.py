"""`model=deep` on Covertype, beside LightGBM on the same rows and a bare torch loop."""

import json
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np
import torch
import yaml

from benchmarks.measure import SHARED_DATA, Figure, run_command, run_python
from wilt_exp.base.arrays import Json
from wilt_exp.config.settings import check_settings
from wilt_exp.experiments.preparation import Prepared, Preparer
from wilt_exp.models.deep.module import layout_of
from wilt_exp.models.family import Job, Monitor
from wilt_exp.models.general.adamw import learning_rate, make_adamw
from wilt_exp.models.general.fit import hardware_for
from wilt_exp.models.general.hardware import torch_threads
from wilt_exp.models.general.sizing import batch_size

WRITE_UP = 0.92


@dataclass(frozen=True)
class Result:
    test: Json
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        test = self.test
        return (
            f"accuracy {test['accuracy']:.4f}, macro F1 {test['macro_f1']:.4f}, "
            f"weighted F1 {test['weighted_f1']:.4f}, "
            f"worst recall {min(test['recall'].values()):.3f}, {self.seconds:.0f} s"
        )


def train(folder: Path, name: str, *overrides: str) -> Result:
    local = SHARED_DATA / "covertype" / "covtype.data.gz"
    data = ["data=covertype", *([f"data.path={local}"] if local.is_file() else [])]
    usage = run_command("train", *data, *overrides, f"out={name}", folder=folder)
    summary = json.loads((folder / name / "summary.json").read_text())
    return Result(summary["test"], summary["seconds"]["fit"], usage.megabytes)


def run(folder: Path) -> Iterator[Figure]:
    results = [train(folder, f"seed{seed}", f"seed={seed}") for seed in range(3)]
    prepared, job = prepared_job(folder / "seed0")
    peer = lightgbm_on(folder, prepared)
    yield from _targets(results, peer)
    yield from _loop(job, peer["seconds"])
    official = train(folder, "official", "split=official")
    yield Figure("Blackard and Dean's split", str(official), "accuracy 0.706 (published)")
    for widths in ("[128,64]", "[128,64,32]"):
        overrides = "experiment=covertype_keras", f"model.widths={widths}"
        recipe = train(folder, f"keras{len(widths)}", *overrides)
        yield Figure(f"The write-up's recipe, {widths}", str(recipe), "accuracy 0.92 (claimed)")


def _targets(results: list[Result], peer: Json) -> Iterator[Figure]:
    tests = [result.test for result in results]
    recalls = (mean(test["recall"][name] for test in tests) for name in tests[0]["recall"])
    qualities = (
        ("Test accuracy", mean(test["accuracy"] for test in tests), peer["accuracy"], 0.96),
        ("Macro F1", mean(test["macro_f1"] for test in tests), peer["macro_f1"], 0.935),
        ("Worst class recall", min(recalls), peer["worst_recall"], 0.9),
    )
    for what, ours, theirs, least in qualities:
        cells = f"{ours:.4f}", f"{theirs:.4f} (LightGBM)", str(least)
        yield Figure(f"{what}, mean of three seeds", *cells, ours >= least)
    ours, theirs = mean(result.seconds for result in results), peer["seconds"]
    yield Figure("Fit time", f"{ours:.1f} s", f"{theirs:.1f} s", "no more", ours <= theirs)
    peak = max(result.megabytes for result in results)
    yield Figure("Peak memory of the command", f"{peak:,.0f} MB", "", "2,000 MB", peak < 2000)


def _loop(job: Job, peer_seconds: float) -> Iterator[Figure]:
    hardware = hardware_for(job, layout_of(job.model, job.problem).build())
    precision = "bf16" if hardware.bf16 else "float32"
    yield Figure("Precision and threads chosen", f"{precision}, {hardware.threads}")

    short = replace(job, trainer=replace(job.trainer, max_epochs=4))
    pairs = [(_fit_seconds(short, Monitor()), _bare_seconds(short)) for _ in range(2)]
    ours, bare = np.min(pairs, axis=0).tolist()
    cells = f"{ours:.2f} s ({ours / bare:.2f}×)", f"{bare:.2f} s", "1.15×"
    yield Figure("Four epochs, beside a bare torch loop", *cells, ours <= 1.15 * bare)

    seconds, quarter = _fit_seconds(job, _UntilWriteUp()), peer_seconds / 4
    cells = f"{seconds:.1f} s", "", f"{quarter:.1f} s"
    yield Figure("The default fit passes 92% on validation rows", *cells, seconds <= quarter)


class _UntilWriteUp(Monitor):
    def epoch(self, job: Job, epoch: int, figures: Mapping[str, float]) -> bool:
        return figures["val/accuracy"] <= WRITE_UP


def _fit_seconds(job: Job, monitor: Monitor) -> float:
    start = time.perf_counter()
    job.model.fit(job, monitor)
    return time.perf_counter() - start


def _bare_seconds(job: Job) -> float:
    """The same network, precision, threads and optimizer, with a validation pass each epoch."""
    start, problem, epochs = time.perf_counter(), job.problem, job.trainer.max_epochs
    network = layout_of(job.model, problem).build()
    hardware, adamw = hardware_for(job, network), make_adamw(network, job.optimizer)
    x, y, x_val = map(torch.from_numpy, (problem.x_train, problem.y_train, problem.x_val))
    weights, steps = torch.tensor(job.class_weights).float(), len(y) // batch_size(job)
    with torch_threads(hardware.threads):
        for epoch in range(epochs):
            network.train()
            for step, rows in enumerate(torch.randperm(len(y)).tensor_split(steps)):
                for group in adamw.param_groups:
                    group["lr"] = learning_rate(job.optimizer, (epoch + step / steps) / epochs)
                logits = hardware.apply(network, x.index_select(0, rows))
                torch.nn.functional.cross_entropy(logits, y[rows], weights).backward()
                adamw.step()
                adamw.zero_grad()
            network.eval()
            with torch.no_grad():
                for block in x_val.split(2048):
                    network(block).argmax(1)
    return time.perf_counter() - start


def prepared_job(record: Path) -> tuple[Prepared, Job]:
    settings = check_settings(yaml.safe_load((record / "config.yaml").read_text()))
    prepared = Preparer().prepare(settings)
    return prepared, prepared.jobs(settings, {0: {"seed": 0}})[0]


def lightgbm_on(folder: Path, prepared: Prepared) -> Json:
    x, y, rows = prepared.dataset.x, prepared.dataset.y, prepared.rows
    arrays = {
        "x": x[rows.train],
        "y": y[rows.train],
        "x_test": x[rows.test],
        "y_test": y[rows.test],
    }
    np.savez(folder / "rows.npz", **arrays)
    return json.loads(run_python("-m", "benchmarks.deep_peer", "rows.npz", folder=folder).output)
