"""The rate of `parse_batches` against `parse_documents`, and its memory over many rows.

Usage: python benchmarks/arrow.py TREEBANK [--rows N]

Each row is one sentence of the treebank. Peak memory is printed after each tenth of the rows.
"""

import argparse
import resource
import statistics
import sys
import time
from collections import deque
from collections.abc import Iterable
from itertools import cycle, islice

import pyarrow as pa

import fastrnn
from fastrnn.integrations.arrow import parse_batches

PAIRS, BATCH_ROWS = 7, 1000


def seconds(results: Iterable[object]) -> float:
    """The CPU time that it takes to use up a lazy iterable."""
    start = time.process_time()
    deque(results, maxlen=0)
    return time.process_time() - start


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1 << 20 if sys.platform == "darwin" else 1 << 10)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", help="its sentences are the texts")
    options.add_argument("--rows", type=int, default=1_000_000, help="rows of the memory test")
    given = options.parse_args()
    parser, texts = fastrnn.load(), [tree.text for tree in fastrnn.read_trees(given.treebank)]
    table = pa.table({"id": range(len(texts)), "text": texts})

    ratios = [
        seconds(parser.parse_documents(texts, threads=1))
        / seconds(parse_batches(table.to_batches(BATCH_ROWS), parser, threads=1))
        for _ in range(PAIRS)
    ]
    print(f"rate: {statistics.median(ratios):.0%} of parse_documents (median of {PAIRS} pairs)")

    endless, count = cycle(texts), given.rows // BATCH_ROWS
    batches = (pa.record_batch({"text": list(islice(endless, BATCH_ROWS))}) for _ in range(count))
    for number, _ in enumerate(parse_batches(batches, parser, threads=1), 1):
        if number % max(count // 10, 1) == 0:
            print(f"{number * BATCH_ROWS:>10,} rows: {peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main()
