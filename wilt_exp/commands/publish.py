"""`wilt-exp publish`."""

import argparse
from pathlib import Path

_SETTINGS = ("project", "entity", "tags", "max_runs", "timeout")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("record", type=Path, metavar="RECORD", help="a record's folder")
    parser.add_argument(
        "--offline", action="store_true", help="write the runs into RECORD/wandb and send nothing"
    )
    parser.add_argument(
        "--trust-code", action="store_true", help="first check the kept model against your own code"
    )
    flags = parser.add_argument_group("instead of the record's wandb settings")
    flags.add_argument("--project")
    flags.add_argument("--entity", help="a user or a team")
    flags.add_argument("--tag", dest="tags", action="append", metavar="TAG", help="repeatable")
    flags.add_argument("--max-runs", type=int, metavar="N", help="past N, a run per configuration")
    flags.add_argument("--timeout", type=float, metavar="SECONDS", help="without progress")


def run(arguments: argparse.Namespace) -> None:
    from wilt_exp.base.sections import check_section
    from wilt_exp.deploy.loading import open_model
    from wilt_exp.record.folder import claimed
    from wilt_exp.record.record import Record
    from wilt_exp.trackers.wandb.client import Client
    from wilt_exp.trackers.wandb.naming import Naming
    from wilt_exp.trackers.wandb.publishing import publish
    from wilt_exp.trackers.wandb.settings import Wandb

    record = Record(arguments.record)
    if record.status not in ("finished", "failed"):
        raise record.unfinished()
    if arguments.trust_code:
        open_model(record.path, trust_code=True)
    given = {key: value for key in _SETTINGS if (value := getattr(arguments, key)) is not None}
    mode = {"mode": "offline" if arguments.offline else "online"}
    settings = check_section(Wandb, record.config["wandb"] | given | mode, "wandb")
    with claimed(record.path), Client(Naming(record), settings) as client:
        publish(record, client)
