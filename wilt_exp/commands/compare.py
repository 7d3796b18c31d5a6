"""`wilt-exp compare`."""

import argparse
from pathlib import Path

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError
from wilt_exp.commands.list import add_where
from wilt_exp.deploy.outputs import check_output
from wilt_exp.record.listing import matching_records
from wilt_exp.record.record import Record
from wilt_exp.views.comparison import compare
from wilt_exp.views.method import compared_method_part
from wilt_exp.views.report import write_page
from wilt_exp.views.terminal import print_elements

MOST_RECORDS = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", type=Path, metavar="RECORD")
    add_where(parser)
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="PAGE.html|FOLDER",
        help="a page, or a folder for tables (CSV, Markdown, LaTeX), figures (SVG, PDF) and method",
    )


def run(arguments: argparse.Namespace) -> None:
    target: Path = arguments.output
    found = matching_records(arguments.records, arguments.where)
    paths = list({path.resolve(): path for path in found}.values())
    if not 2 <= len(paths) <= MOST_RECORDS:
        raise UserError(f"compare takes 2 to {MOST_RECORDS} different records; got {len(paths)}.")
    records = [Record(path) for path in paths]
    answer, parts = compare(records)
    with_method, subtitle = [*parts, compared_method_part(records)], f"{len(paths)} records"
    if target.suffix.lower() in (".html", ".htm"):
        check_output(target, [])
        write_page(target, title="comparison", subtitle=subtitle, answer=answer, parts=with_method)
        written = f"Page  {target}"
    else:
        from wilt_exp.views.paper import write_folder

        written = write_folder(target, f"A comparison of {subtitle}", answer, with_method)
    print_elements([element for part in parts for element in part.elements])
    output.print("", *answer, written, sep="\n")
