"""`wilt-exp report`."""

import argparse
from pathlib import Path

from wilt_exp.base.console import output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="RECORD", help="a record's folder")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FOLDER",
        help="write its tables (CSV, Markdown, LaTeX), figures (SVG, PDF) and method there instead",
    )


def run(arguments: argparse.Namespace) -> None:
    from wilt_exp.record.folder import claimed
    from wilt_exp.record.record import Record
    from wilt_exp.views.files import write_derived_files

    record = Record(arguments.record)
    if arguments.output:
        from wilt_exp.views.paper import write_record

        output.print(write_record(arguments.output, record))
        return
    with claimed(record.path):
        written = write_derived_files(record)
    output.print(f"Rebuilt in {record.path}: {', '.join(path.name for path in written)}.")
