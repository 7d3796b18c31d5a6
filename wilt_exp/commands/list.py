"""`wilt-exp list`."""

import argparse
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from wilt_exp.base.console import messages, output
from wilt_exp.base.errors import UserError
from wilt_exp.base.filters import column_named
from wilt_exp.data.tables.spelling import counted
from wilt_exp.data.tables.spelling import listing as spelled_out
from wilt_exp.record.listing import Listing
from wilt_exp.views.listing import print_listing, write_listing

_FIRST_COLUMNS = ("record", "status", "data", "fits", "result")
_MOST_DIFFERING = 6
_TABLE_KEYS = ("data.path", "data.test_path", "data.labels")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("outputs"),
        metavar="FOLDER",
        help="default: outputs",
    )
    add_where(parser)
    parser.add_argument("--sort", metavar="KEY", help="smallest first")
    parser.add_argument("--descending", action="store_true", help="with --sort: largest first")
    parser.add_argument(
        "--columns",
        metavar="KEY,...",
        help="such as 'seed,model.*,test/macro_f1'; default: the keys in which the records differ",
    )
    parser.add_argument("--arms", action="store_true", help="a row for every arm of each record")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.csv", help="write the table, with all columns"
    )


def add_where(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--where",
        action="append",
        default=[],
        metavar="FILTER",
        help="keep the records that match, such as 'model=tree,forest accuracy>0.9 tags!=pilot'",
    )


def run(arguments: argparse.Namespace) -> None:
    path: Path | None = arguments.output
    if arguments.descending and not arguments.sort:
        raise UserError("--descending needs a column. Add --sort KEY.")
    if path and path.suffix.lower() != ".csv":
        raise UserError(f"Cannot write the list as {path}. Give a name that ends in .csv.")
    every = Listing.of_folder(arguments.folder)
    if not every.records and path:
        raise UserError(f"There is no record in {arguments.folder}, so {path} was not written.")
    if not every.records:
        output.print(f"There is no record in {arguments.folder}.")
        return
    listing = every.where(arguments.where)
    named = list(listing.filtered_by)
    if arguments.sort:
        named.append(_column("--sort", arguments.sort, listing.columns))
        listing = listing.sorted_by(named[-1], descending=arguments.descending)
    chosen = _chosen_columns(arguments.columns, listing.columns) if arguments.columns else []
    if path:
        _check_not_an_input(path, every)
        _write(listing, chosen or listing.columns, path, arms=arguments.arms)
    elif not listing.records:
        output.print(f"No record matches, of {len(every.records):,} in {arguments.folder}.")
    elif chosen:
        print_listing(listing.records, chosen, every_arm=arguments.arms)
    else:
        _print_what_differs(listing, named, every_arm=arguments.arms)


def _print_what_differs(listing: Listing, named: Sequence[str], *, every_arm: bool) -> None:
    """With the columns that the command named, but for the one that `result` repeats."""
    extra = [key for key in named if key not in ("tags", "accuracy")]
    columns = [*dict.fromkeys([*_FIRST_COLUMNS, *extra, *listing.differing[:_MOST_DIFFERING]])]
    print_listing(listing.records, [*columns, "tags"], every_arm=every_arm)
    if others := [key for key in listing.differing if key not in columns]:
        note = f"They also differ in {spelled_out(others)}. Choose with --columns."
        messages.print(note, style="dim")


def _check_not_an_input(path: Path, listing: Listing) -> None:
    if not path.exists():
        return
    from wilt_exp.deploy.outputs import check_output

    rows = listing.rows(arms=True)
    tables = {str(row[key]) for row in rows for key in _TABLE_KEYS if row.get(key)}
    check_output(path, map(Path, tables))


def _write(listing: Listing, columns: Sequence[str], path: Path, *, arms: bool) -> None:
    rows = listing.rows(arms=arms)
    write_listing(rows, [*dict.fromkeys(["record", *["arm"] * arms, *columns])], path)
    output.print(f"Wrote {counted(len(rows), 'row')} to {path}.", soft_wrap=True)


def _chosen_columns(text: str, columns: Sequence[str]) -> list[str]:
    chosen = ["record"]
    for key in filter(None, map(str.strip, text.split(","))):
        fitting = [name for name in columns if "*" in key and fnmatchcase(name, key)]
        chosen += fitting or [_column("--columns", key, columns)]
    return list(dict.fromkeys(chosen))


def _column(flag: str, key: str, columns: Sequence[str]) -> str:
    try:
        return column_named(key, columns)
    except UserError as reason:
        raise UserError(f"Cannot understand {flag} {key}: {reason}") from None
