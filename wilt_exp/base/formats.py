"""The version of the record and model formats."""

from pathlib import Path

from wilt_exp.base.errors import UserError

FORMAT = 2


def check_format(found: object, path: Path) -> None:
    if not isinstance(found, int):
        raise UserError(f"{path} is damaged: it names no format. Restore it from a copy.")
    if found > FORMAT:
        raise UserError(
            f"{path} has format {found}, and this wilt-exp reads up to format {FORMAT}. "
            "Upgrade wilt-exp."
        )
