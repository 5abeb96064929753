"""Speed, start-up and memory of `fastrnn parse` with a transformer, once its weights are cached.

It parses a fixed random sample of MASC dev, on one thread of one core. The rate leaves out the time
to the first tree, which is the median of five runs.
"""

from __future__ import annotations

import argparse
import random
import tempfile
from pathlib import Path
from statistics import median

from machine import DATA, FASTRNN, first_line_seconds, introduce, one_core, run, table, write_lines

import fastrnn


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--model", default="en-transformer")
    options.add_argument("--sentences", type=int, default=500)
    args = options.parse_args()
    introduce(__doc__)
    trees = random.Random(0).sample(fastrnn.read_trees(args.data / "masc/dev.mrg"), args.sentences)
    command = [*FASTRNN, "parse", "--model", args.model, "--threads", "1"]
    first_line_seconds(command, b"Owls hoot.\n")
    with tempfile.TemporaryDirectory() as folder, one_core():
        text = write_lines(Path(folder, "text.txt"), [" ".join(tree.leaves()) for tree in trees])
        first = median(first_line_seconds(command, b"Owls hoot.\n") for _ in range(5))
        done = run([*command, str(text)])
    rate = sum(tree.end for tree in trees) / (done.seconds - first)
    table(["Tokens a second", "First tree, s", "Peak MB"], [[rate, first, done.megabytes]])


if __name__ == "__main__":
    main()
