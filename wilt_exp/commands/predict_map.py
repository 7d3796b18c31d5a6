"""The part of `wilt-exp predict` that turns images into a map."""

import argparse
from typing import TYPE_CHECKING

from wilt_exp.base.cores import available_cores
from wilt_exp.base.errors import UserError

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model

_MOST_THREADS = 1024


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
    if arguments.threads is not None and not 1 <= arguments.threads <= _MOST_THREADS:
        raise UserError(f"--threads must be from 1 to {_MOST_THREADS}; got {arguments.threads}.")
    from wilt_exp.data.raster import require_raster_extra

    require_raster_extra()
    from wilt_exp.deploy.maps.mapping import MapFiles
    from wilt_exp.deploy.maps.request import make_map

    make_map(
        model,
        arguments.inputs,
        MapFiles(arguments.output, arguments.scores, arguments.confidence),
        mapping=arguments.bands,
        nodata=arguments.nodata,
        threads=arguments.threads or available_cores(),
    )
