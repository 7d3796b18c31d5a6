"""`wilt-exp export`."""

import argparse
from pathlib import Path

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError
from wilt_exp.commands.model_flags import add_model_arguments, chosen_model
from wilt_exp.deploy.export import SUFFIXES, export_model
from wilt_exp.deploy.outputs import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, help="the file to write")
    parser.add_argument(
        "--format",
        choices=SUFFIXES,
        help=f"default: by the output's suffix ({', '.join(SUFFIXES.values())})",
    )


def run(arguments: argparse.Namespace) -> None:
    path = arguments.output
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}
    kind = arguments.format or by_suffix.get(path.suffix.lower())
    if kind is None:
        raise UserError(f"{path} does not show the format. Add --format {'|'.join(SUFFIXES)}.")
    check_output(path, [arguments.record])
    export_model(chosen_model(arguments), kind, path)
    output.print(f"Wrote {path} ({path.stat().st_size / 1000:,.1f} kB).", soft_wrap=True)
