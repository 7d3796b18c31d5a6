"""The parser of a command's arguments."""

import argparse
from typing import NoReturn

from wilt_exp.base.console import printable


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The message may quote an argument, such as a file's name."""
        super().error(printable(message))
