"""`wilt-exp predict`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from wilt_exp.base.errors import UserError
from wilt_exp.commands import predict_map
from wilt_exp.commands.model_flags import add_model_arguments, chosen_model
from wilt_exp.data.tables.options import SEPARATORS, Decimal, Options
from wilt_exp.deploy.outputs import check_output

if TYPE_CHECKING:
    from wilt_exp.models.saved import Model

_MAP_SUFFIXES = (".tif", ".tiff")
# Ignoring one of these would leave the user with another result than they asked for.
_TABLE_FLAGS = ("rule", "missing")
_MAP_FLAGS = ("bands", "nodata", "confidence")
_IMAGE_SUFFIXES = (*_MAP_SUFFIXES, ".gtif", ".vrt", ".jp2", ".img")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("inputs", type=Path, nargs="+", metavar="INPUT", help="tables or images")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help=".csv, .tsv, .csv.gz, .parquet or .tif"
    )
    flags = parser.add_argument_group(
        "tables (all but --rule are needed only for an ambiguous file)"
    )
    flags.add_argument("--rule", action="store_true", help="add the rule that fired (trees)")
    flags.add_argument("--separator", choices=SEPARATORS)
    flags.add_argument("--decimal", choices=get_args(Decimal))
    flags.add_argument(
        "--header", type=_header, metavar="ROW", help="the row that holds the names, true or false"
    )
    flags.add_argument("--sheet", help="of a workbook, by name or by position from 1")
    flags.add_argument("--encoding", help="for any but UTF-8, UTF-16 and cp1252")
    flags.add_argument(
        "--missing",
        action="append",
        metavar="WORD",
        help="a word or number that means no value; can be repeated (default: as in training)",
    )
    predict_map.add_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, [arguments.record, *arguments.inputs])
    makes_map = arguments.output.suffix.lower() in _MAP_SUFFIXES
    for flag in _TABLE_FLAGS if makes_map else _MAP_FLAGS:
        value = getattr(arguments, flag)
        if value is not None and value is not False:
            raise UserError(f"--{flag} is only for {'tables' if makes_map else 'maps'}. Remove it.")
    if not makes_map and arguments.inputs[0].suffix.lower() in _IMAGE_SUFFIXES:
        raise UserError(f"{arguments.inputs[0]} is an image, so -o must end in .tif.")
    (predict_map.run if makes_map else _predict_tables)(chosen_model(arguments), arguments)


def _predict_tables(model: "Model", arguments: argparse.Namespace) -> None:
    from wilt_exp.deploy.predict import predict_files
    from wilt_exp.deploy.predict.summary import print_summary

    options = Options(
        separator=arguments.separator,
        decimal=arguments.decimal,
        header=arguments.header,
        sheet=arguments.sheet,
        encoding=arguments.encoding,
        missing=None if arguments.missing is None else tuple(arguments.missing),
        syntax="--{}={}",
    )
    tally = predict_files(model, arguments.inputs, arguments.output, options, rule=arguments.rule)
    print_summary(model, tally, arguments.output)


def _header(typed: str) -> bool | int:
    if typed.lower() in ("true", "false"):
        return typed.lower() == "true"
    if not typed.isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"give a row number from 1, true or false; got {typed!r}")
    return int(typed)
