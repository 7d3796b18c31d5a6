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
from wilt_exp.views.report import write_page
from wilt_exp.views.terminal import print_elements

MOST_RECORDS = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", type=Path, metavar="RECORD")
    add_where(parser)
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="PAGE.html")


def run(arguments: argparse.Namespace) -> None:
    page: Path = arguments.output
    found = matching_records(arguments.records, arguments.where)
    paths = list({path.resolve(): path for path in found}.values())
    if not 2 <= len(paths) <= MOST_RECORDS:
        raise UserError(f"compare takes 2 to {MOST_RECORDS} different records; got {len(paths)}.")
    if page.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"Cannot write the page as {page}. Give a name that ends in .html.")
    check_output(page, [])
    answer, parts = compare([Record(path) for path in paths])
    write_page(
        page, title="comparison", subtitle=f"{len(paths)} records", answer=answer, parts=parts
    )
    print_elements([element for part in parts for element in part.elements])
    output.print("", *answer, f"Page  {page}", sep="\n")
