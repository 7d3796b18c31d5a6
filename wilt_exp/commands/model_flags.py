"""The arguments with which `predict` and `export` choose a model."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "record", type=Path, metavar="RECORD", help="a record's folder, or a model.safetensors"
    )
    flags = parser.add_argument_group("which model")
    flags.add_argument(
        "--trial", type=int, metavar="N", help="this row of trials.csv, not the selected model"
    )
    flags.add_argument(
        "--last-epoch", action="store_true", help="the last epoch's weights, not the best epoch's"
    )
    flags.add_argument(
        "--trust-code", action="store_true", help="allow importing the model's own code"
    )


def chosen_model(arguments: argparse.Namespace) -> "Model":
    """Refuses an output that would replace what the model was trained on."""
    from wilt_exp.deploy.loading import open_model
    from wilt_exp.deploy.outputs import check_not_trained_on

    model = open_model(
        arguments.record,
        trial=arguments.trial,
        last_epoch=arguments.last_epoch,
        trust_code=arguments.trust_code,
    )
    check_not_trained_on(arguments.output, model.frame.origin, arguments.record)
    return model
