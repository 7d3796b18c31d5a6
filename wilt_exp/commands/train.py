"""`wilt-exp train`."""

import argparse
import sys
from pathlib import Path

import hydra
import yaml

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError
from wilt_exp.config.composer import Composer, Sources
from wilt_exp.config.overrides import parse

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
    "logger",
)
_HELP = """\
usage: wilt-exp train [-m] [KEY=VALUE ...] [--config-dir FOLDER] [--cfg job]

Trains a classifier and writes a record. A choice brings the defaults that suit it.

Groups:
{groups}

Keys: out, tags, note, seed, split.seed, split.val, split.test, split.folds, model.hidden,
  loss.weights, optimizer.l2, trainer.max_epochs, trainer.patience, decision.recall, ...
  `--cfg job --resolve` prints them all, with their values under your overrides.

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
  -c, --cfg job|hydra|all print the config and stop; with --resolve, and -p KEY for a part
  -i, --info [TOPIC]      how the config is composed: defaults, defaults-tree, searchpath, ...
  -sc install=bash        shell completion: eval "$(wilt-exp -sc install=bash)"
  --hydra-help, --version Hydra's own"""
_TOPICS = ("all", "config", "defaults", "defaults-tree", "plugins", "searchpath")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags of every Hydra program. `cli` answers --shell-completion."""
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("-h", "--help", action="store_true")
    parser.add_argument("--hydra-help", action="store_true")
    parser.add_argument("--version", action="version", version=f"Hydra {hydra.__version__}")
    parser.add_argument("-r", "--run", action="store_true")
    parser.add_argument("-m", "--multirun", action="store_true")
    parser.add_argument("-cd", "--config-dir", "-cp", "--config-path", type=Path, action="append")
    parser.add_argument("-cn", "--config-name", default="config")
    parser.add_argument("-c", "--cfg", choices=["job", "hydra", "all"])
    parser.add_argument("-p", "--package")
    parser.add_argument("--resolve", action="store_true")
    parser.add_argument("-i", "--info", nargs="?", const="all", choices=_TOPICS)
    parser.add_argument("--experimental-rerun")


def run(arguments: argparse.Namespace) -> None:
    _check_flags(arguments)
    folder = arguments.config_dir[0] if arguments.config_dir else None
    sources = Sources(folder, arguments.config_name.removesuffix(".yaml"))
    if arguments.help:
        _show_help(sources)
    elif arguments.hydra_help or arguments.info or arguments.cfg:
        _inspect(arguments, sources)
    else:
        _train(arguments, sources)


def _check_flags(arguments: argparse.Namespace) -> None:
    if arguments.experimental_rerun:
        raise UserError(
            "--experimental-rerun would unpickle a file. To run a record again, use "
            "--config-dir RECORD."
        )
    if len(set(arguments.config_dir or ())) > 1:
        raise UserError("--config-dir and --config-path take one folder between them. Merge yours.")
    if (arguments.resolve or arguments.package) and not arguments.cfg:
        raise UserError("--resolve and --package apply only to --cfg. Add --cfg job.")
    if arguments.run and arguments.multirun:
        raise UserError("--run and --multirun exclude each other. Drop one.")
    if sum(map(bool, (arguments.run, arguments.cfg, arguments.info, arguments.hydra_help))) > 1:
        raise UserError("Give only one of --run, --cfg, --info and --hydra-help.")


def _show_help(sources: Sources) -> None:
    composer = Composer(sources)
    lines = (f"  {group:11}{', '.join(composer.options(group))}" for group in _GROUPS)
    output.print(_HELP.format(groups="\n".join(lines)), soft_wrap=True)


def _inspect(arguments: argparse.Namespace, sources: Sources) -> None:
    from wilt_exp.config.inspection import show_config, show_hydra_help, show_info

    overrides, package = arguments.overrides, arguments.package
    if arguments.hydra_help:
        show_hydra_help(overrides, sources)
    elif arguments.info:
        show_info(overrides, sources, arguments.info)
    elif arguments.cfg == "job" and not package and any(a.sweeps for a in parse(overrides)):
        _show_sweep(overrides, sources)
    else:
        show_config(overrides, sources, arguments.cfg, package, resolve=arguments.resolve)


def _show_sweep(overrides: list[str], sources: Sources) -> None:
    """Hydra cannot show one. This is the config.yaml that its record would have."""
    from wilt_exp.config.sweep import stored_sweep
    from wilt_exp.experiments.design import design

    arms = design(overrides, sources, multirun=True).arms
    yaml.safe_dump(stored_sweep(arms).to_config(), sys.stdout, sort_keys=False)


def _train(arguments: argparse.Namespace, sources: Sources) -> None:
    from wilt_exp.experiments.design import design

    experiment = design(arguments.overrides, sources, multirun=arguments.multirun)
    from wilt_exp.experiments.experiment import run_experiment
    from wilt_exp.views.terminal import show

    record = run_experiment(experiment)
    if record.findings.outcome:
        show(record)
    record.require_success()
