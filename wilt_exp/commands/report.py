"""`wilt-exp report`."""

import argparse
from pathlib import Path

from wilt_exp.base.console import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="RECORD", help="a record's folder")


def run(arguments: argparse.Namespace) -> None:
    from wilt_exp.record.folder import claimed
    from wilt_exp.record.record import Record
    from wilt_exp.views.files import write_derived_files

    record = Record(arguments.record)
    with claimed(record.path):
        written = write_derived_files(record)
    output.print(f"Rebuilt in {record.path}: {', '.join(path.name for path in written)}.")
