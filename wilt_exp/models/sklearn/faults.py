"""An estimator's errors and warnings, in one line each."""

from collections.abc import Iterator
from contextlib import contextmanager

from wilt_exp.base.errors import UserError


def first_line(message: object) -> str:
    """Libraries go on with pages of advice, or with a native stack trace."""
    return str(message).strip().partition("\n")[0].rstrip(".: ")


@contextmanager
def blaming_briefly(target: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f"{type(error).__name__}: {first_line(error)}"
        raise UserError(f"{target} failed ({cause}). {remedy}") from error
