"""CPU time of reading, cleaning, printing, binarizing and scoring a treebank, in µs a token.

    python benchmarks/treebanks.py TREEBANK [ANOTHER_FASTRNN_COMMAND]

With another release's command, it also times `treebank clean` of both, start-up included.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

from fastrnn.evaluation.scoring import count
from fastrnn.forest.binarize import binary_spans
from fastrnn.forest.cleaning import clean
from fastrnn.io.treebank.reader import FileTrees, read_forests
from fastrnn.tree import trees_of

RUNS = 5


def read(path: str) -> Iterator[FileTrees]:
    return read_forests([path], cleaned=False, on_malformed=str)


def least_time(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    times = []
    for _ in range(RUNS):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def command_time(command: list[str], path: str) -> float:
    arguments = [*command, "treebank", "clean", path]
    return least_time(
        lambda: subprocess.run(arguments, stdout=subprocess.DEVNULL, check=True),
        lambda: os.times().children_user + os.times().children_system,
    )


def main(path: str, other: str | None = None) -> None:
    written = [batch.forest for batch in read(path)]
    cleaned = [clean(forest)[0] for forest in written]
    tokens = sum(len(forest.tags) for forest in written)
    stages = {
        "read as written": lambda: sum(1 for _ in read(path)),
        "clean": lambda: [clean(forest) for forest in written],
        "print": lambda: [forest.brackets() for forest in cleaned],
        "make Trees": lambda: [trees_of(forest) for forest in cleaned],
        "binary spans": lambda: [binary_spans(forest) for forest in cleaned],
        "score": lambda: [count(forest, forest) for forest in cleaned],
    }
    for name, work in stages.items():
        print(f"{name:18}{1e6 * least_time(work) / tokens:8.3f}")
    if other:
        own, theirs = (command_time(x, path) for x in ([sys.executable, "-m", "fastrnn"], [other]))
        print(
            f"treebank clean: {own:.2f} s against {theirs:.2f} s, {theirs / own:.1f} times as fast"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
