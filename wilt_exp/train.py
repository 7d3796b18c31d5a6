"""`python -m wilt_exp.train [-m] [overrides]`."""

import sys

from wilt_exp.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
