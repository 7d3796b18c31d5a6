"""`python -m wilt_exp`."""

from wilt_exp.cli import main

if __name__ == "__main__":
    main()
