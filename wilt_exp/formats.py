"""The version of the record and model formats."""

from pathlib import Path

from wilt_exp.errors import UserError

FORMAT = 1


def check_format(found: int, path: Path) -> None:
    if found > FORMAT:
        raise UserError(
            f"{path} has format {found}, and this wilt-exp reads up to format {FORMAT}. "
            "Upgrade wilt-exp."
        )
