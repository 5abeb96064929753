"""The time of a training pass, beside that of another installation of fastrnn.

The `default` recipe takes one pass over every ninth tree of MASC train. The installations run in
turn, and each figure is a median. Reading the trees and scoring dev are not timed.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from machine import DATA, introduce, run, table

PRECISIONS = ("int8", "bfloat16", "float32")
_PASS = """
import json, sys, time
data, log, options, clock = sys.argv[1:]
time.perf_counter = getattr(time, clock)  # the clock that the log's seconds are read from
import fastrnn
trees = fastrnn.read_trees(data + "/train.mrg")[::9]
fastrnn.train(trees, dev=trees[:20], passes=1, log=log, **json.loads(options))
print(1e6 * json.loads(open(log).readline())["seconds"] / sum(tree.end for tree in trees))
"""


def microseconds(python: str, precision: str | None, args: argparse.Namespace) -> float:
    """For a token. Without a precision, the installation's own default is used."""
    options = {"threads": args.threads, "settings": {"precision": precision} if precision else {}}
    clock = "process_time" if args.cpu_time else "perf_counter"
    with tempfile.TemporaryDirectory() as folder:
        arguments = [str(args.data), f"{folder}/log", json.dumps(options), clock]
        return float(run([python, "-I", "-c", _PASS, *arguments]).output)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--baseline", metavar="PYTHON", help="the other installation's Python")
    options.add_argument("--data", type=Path, default=DATA / "masc")
    options.add_argument("--rounds", type=int, default=5)
    options.add_argument("--threads", type=int, default=1)
    options.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    args = options.parse_args()
    introduce(__doc__)
    runs = {"baseline": (args.baseline, None)} if args.baseline else {}
    runs |= {precision: (sys.executable, precision) for precision in PRECISIONS}
    rounds = [[microseconds(*each, args) for each in runs.values()] for _ in range(args.rounds)]
    rows = [
        [name, median(x[i] for x in rounds), median(x[0] / x[i] for x in rounds)]
        for i, name in enumerate(runs)
    ]
    table(["Run", "µs a token", "Times as fast as the first"], rows)


if __name__ == "__main__":
    main()
