"""`scripts/benchmark [CASE...]` prints a Markdown table for each case."""

import argparse
import importlib
import tempfile
from pathlib import Path

CASES = (
    "shallow",
    "studies",
    "commands",
    "predict",
    "tree",
    "forest",
    "boosting",
    "auto",
    "auto_large",
    "maps",
    "forest_map",
    "deep",
    "deep_large",
)
VERDICTS = {True: "met", False: "**missed**", None: ""}

parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default all")
for case in parser.parse_args().cases or CASES:
    if case not in CASES:
        parser.error(f"{case} is not one of {', '.join(CASES)}")
    print(f"\n### {case}\n\n| | wilt-exp | peer | target | |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for row in importlib.import_module(f"benchmarks.{case}").run(Path(folder)):
            cells = (row.what, row.ours, row.peer, row.target, VERDICTS[row.met])
            print(f"| {' | '.join(cells)} |", flush=True)
