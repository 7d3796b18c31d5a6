"""`wilt-exp tag`."""

import argparse
from pathlib import Path

from wilt_exp.base.console import output
from wilt_exp.base.errors import UserError, suggestion
from wilt_exp.record.record import Record
from wilt_exp.record.tags import Tags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="RECORD", help="a record's folder")
    parser.add_argument("tags", nargs="*", metavar="TAG", help="tags to add")
    parser.add_argument("--remove", action="append", default=[], metavar="TAG", help="repeatable")
    parser.add_argument("--note", metavar="TEXT", help="replaces the note; '' removes it")


def run(arguments: argparse.Namespace) -> None:
    record = Record(arguments.record)
    before = Tags.read(record.path)
    for tag in arguments.remove:
        if tag not in before.tags:
            present = f" It has {', '.join(before.tags) or 'none'}."
            raise UserError(
                f"{record.path} has no tag {tag!r}.{suggestion(tag, before.tags) or present}"
            )
    after = before.edited(arguments.tags, arguments.remove, arguments.note)
    if after != before:
        after.write(record.path)
        # A running record will show them when it writes its own report.
        if record.status != "running" and record.store.findings and record.findings.outcome:
            from wilt_exp.views.report import write_report

            write_report(record)
    output.print(f"Tags  {', '.join(after.tags) or 'none'}", soft_wrap=True)
    if after.note:
        output.print(f"Note  {after.note}", soft_wrap=True)
