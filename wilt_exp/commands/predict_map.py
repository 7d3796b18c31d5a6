"""The part of `wilt-exp predict` that turns images into a map."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags = parser.add_argument_group("maps (an output that ends in .tif)")
    flags.add_argument(
        "--scores", action="store_true", help="also write MAP.scores.tif, with a band per class"
    )
    flags.add_argument(
        "--confidence",
        action="store_true",
        help="also write MAP.confidence.tif, with the score of each pixel's class",
    )
    flags.add_argument(
        "--bands",
        metavar="INPUT=BAND,...",
        help="the band, by name or by number from 1, that holds each of the model's inputs; "
        "BAND,BAND,... gives them in the model's order",
    )
    flags.add_argument(
        "--nodata",
        type=float,
        metavar="VALUE",
        help="a nodata value that the images do not declare",
    )
    flags.add_argument("--threads", type=int, metavar="N", help="default: every core")


def run(model: "Model", arguments: argparse.Namespace) -> None:
    from wilt_exp.deploy.maps.request import MapRequest, make_map

    make_map(model, MapRequest(arguments.inputs, arguments.output))
