"""`wilt-exp train`."""

import argparse
import sys
from pathlib import Path

import yaml

from wilt_exp.base.console import output
from wilt_exp.config.composer import Composer, Sources

_GROUPS = (
    "data",
    "cleaning",
    "split",
    "features",
    "model",
    "loss",
    "optimizer",
    "callbacks",
    "study",
    "experiment",
    "wandb",
)
_HELP = """\
usage: wilt-exp train [-m] [KEY=VALUE ...] [--config-dir FOLDER] [--cfg job]

Trains a classifier and writes a record. A choice brings the defaults that suit it.

Groups:
{groups}

Keys: out, tags, note, seed, split.seed, split.val, split.test, split.folds, model.hidden,
  loss.weights, optimizer.l2, trainer.max_epochs, trainer.patience, decision.recall, ...
  `--cfg job` prints them all, with their values under your overrides.

Examples:
  wilt-exp train model.hidden=4
  wilt-exp train -m model.hidden=1,2,4 seed='range(5)'
  wilt-exp train study=growing_neurons
  wilt-exp train -m study=repeated_validation model=shallow,tree,maxlike
  wilt-exp train study=search optimizer.l2='tag(log,interval(1e-6,1e-1))'
  wilt-exp train data=file data.path=plots.csv data.target=class
  wilt-exp train data=nc_landsat model=tree

Flags:
  -m, --multirun          sweep: a,b,c or range(1,5) or glob(*)
  -cd, --config-dir DIR   your own config folder, or a record to run again
  -cn, --config-name NAME the primary config file (default: config)
  -c, --cfg job           print the resolved config and stop"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", "-cp", "--config-path", type=Path)
    parser.add_argument("-cn", "--config-name", default="config")
    parser.add_argument("-c", "--cfg", choices=["job"])
    # Hydra's users type it beside --cfg, whose output is always resolved.
    parser.add_argument("--resolve", action="store_true")


def run(arguments: argparse.Namespace) -> None:
    sources = Sources(arguments.config_dir, arguments.config_name.removesuffix(".yaml"))
    if arguments.help:
        composer = Composer(sources)
        lines = (f"  {group:11}{', '.join(composer.options(group))}" for group in _GROUPS)
        output.print(_HELP.format(groups="\n".join(lines)), soft_wrap=True)
        return
    from wilt_exp.config.sweep import stored_sweep
    from wilt_exp.experiments.design import design

    experiment = design(arguments.overrides, sources, multirun=arguments.multirun)
    if arguments.cfg:
        yaml.safe_dump(stored_sweep(experiment.arms).to_config(), sys.stdout, sort_keys=False)
        return
    from wilt_exp.experiments.experiment import run_experiment
    from wilt_exp.views.terminal import show

    record = run_experiment(experiment)
    if record.findings.outcome:
        show(record)
    record.require_success()
