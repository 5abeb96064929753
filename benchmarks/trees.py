"""CPU time of small calls on trees, of comparing trees, and of writing them.

    python benchmarks/trees.py TREEBANK [CHECKOUT]

With another built checkout, the small calls are timed there too, in turn.
"""

import gc
import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle, islice, pairwise
from statistics import median

import fastrnn

RUNS = 5


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # Or one call pays for the garbage of another.
    start = time.process_time()
    work()
    return time.process_time() - start


def small_calls(strings: list[str]) -> dict[str, float]:
    """Microseconds for each call. It uses only what the first release had."""
    trees = list(map(fastrnn.Tree.from_string, strings))
    pickles = list(map(pickle.dumps, trees))
    calls = {
        "Tree.from_string": (fastrnn.Tree.from_string, strings),
        "pickle.dumps": (pickle.dumps, trees),
        "pickle.loads": (pickle.loads, pickles),
        "evaluate, one pair": (lambda tree: fastrnn.evaluate([tree], [tree]), trees),
        "Tree.to_dict": (fastrnn.Tree.to_dict, trees),
    }
    for call, items in calls.values():
        call(items[0])  # The first call may import a module.
    return {
        name: 1e6 * seconds(lambda call=call, items=items: list(map(call, items))) / len(items)
        for name, (call, items) in calls.items()
    }


def time_small_calls(trees: list[fastrnn.Tree], checkouts: list[str]) -> None:
    def in_checkout(checkout: str) -> dict[str, float]:
        printed = subprocess.check_output(
            [sys.executable, __file__],
            input=json.dumps(list(map(str, trees))).encode(),
            # BLAS's threads spin for a while after they start, which would count as CPU time.
            env=os.environ | {"PYTHONPATH": checkout, "OPENBLAS_NUM_THREADS": "1"},
        )
        return json.loads(printed)

    runs = [list(map(in_checkout, checkouts)) for _ in range(RUNS)]
    print(f"µs a call, for trees of {sum(x.end for x in trees) / len(trees):.0f} tokens")
    for name in runs[0][0]:
        times = [median(run[side][name] for run in runs) for side in range(len(checkouts))]
        print(f"  {name:18}" + "".join(f"{each:8.1f}" for each in times))


def time_distance(trees: list[fastrnn.Tree]) -> None:
    from apted import APTED
    from apted.helpers import Tree

    def converted(tree: fastrnn.Tree) -> Tree:
        return Tree(tree.label, *map(converted, tree.children))

    pairs = list(islice(pairwise(tree for tree in trees if tree.end == 25), 30))
    nested = [(converted(a), converted(b)) for a, b in pairs]
    expected: list[int] = []
    theirs = seconds(lambda: expected.extend(APTED(*x).compute_edit_distance() for x in nested))
    ours = seconds(lambda: [fastrnn.distance(a, b) for a, b in pairs * 100]) / 100
    assert expected == [fastrnn.distance(a, b) for a, b in pairs]
    print(f"distance of 25-word sentences: {1e6 * ours / len(pairs):.0f} µs a pair,", end=" ")
    print(f"{theirs / ours:.0f} times as fast as apted")


def time_similarity(sentences: list[str]) -> None:
    parser, sentences = fastrnn.load(), list(islice(cycle(sentences), 5000))
    trees = list(parser.parse_many(sentences[::25], threads=1))
    runs = [
        (
            seconds(lambda: [fastrnn.similarity(a, b) for a in trees[::2] for b in trees[1::2]]),
            seconds(lambda: list(parser.parse_many(sentences, threads=1))),
        )
        for _ in range(RUNS)
    ]
    comparing, parsing = map(median, zip(*runs, strict=True))
    print(f"similarity of 100 by 100 sentences: {comparing:.3f} s; parsing 5,000: {parsing:.3f} s")


def time_writers(sentences: list[str]) -> None:
    from fastrnn.base.arrays import bounds_of
    from fastrnn.io.documents import ParsedBatch
    from fastrnn.io.writers.formats import Format, open_writer
    from fastrnn.tree import forest_of

    forest = forest_of(fastrnn.load().parse_many(sentences[:500], threads=1))
    ids = list(map(str, range(len(forest))))
    batch = ParsedBatch(forest=forest, ids=ids, bounds=bounds_of([1] * len(ids)))
    for style in ("brackets", "json"):
        render = open_writer(Format(style)).render
        each = median(seconds(lambda render=render: render(batch)) for _ in range(100))
        print(f"writing {style}: {1e6 * each / len(forest.tags):.3f} µs a token")


def main(path: str, *others: str) -> None:
    trees = fastrnn.read_trees(path)
    checkouts = [os.path.dirname(fastrnn.__path__[0]), *others]
    time_small_calls(trees[:1000], checkouts)
    time_small_calls([tree for tree in trees if tree.end <= 3][:1000], checkouts)
    time_distance(trees)
    time_similarity([tree.text for tree in trees])
    time_writers([tree.text for tree in trees])


if __name__ == "__main__":
    if sys.argv[1:]:
        main(*sys.argv[1:])
    else:
        print(json.dumps(small_calls(json.load(sys.stdin))))
