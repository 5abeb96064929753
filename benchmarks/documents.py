"""What each input mode and output format costs, beside plain lines in and brackets out.

Usage: python benchmarks/documents.py TREEBANK [--memory]

Runs `fastrnn parse` in this process, on one thread, over the treebank's sentences. Each figure is
the least CPU time of five interleaved runs, less that of a run on an empty file. The last column is
the share of that time which reading takes, on the one thread that reads. With --memory, prints
instead the peak memory of a process that parses 100,000 rows, and a million.
"""

import argparse
import csv
import gc
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from itertools import cycle, islice
from pathlib import Path

import pyarrow.json
import pyarrow.parquet

import fastrnn
from fastrnn.cli import cli
from fastrnn.io.reader import Reader
from fastrnn.io.sources import plan_reading
from fastrnn.languages import language_named

RUNS = 5
# A process's peak starts at its parent's size, so a small parent measures it. In KiB, on Linux.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
CALLS = {
    "lines in, brackets out": "lines --input lines",
    "with no --input": "lines",
    "--format json": "lines --format json",
    "--confidence": "lines --confidence",
    "--select NP": "lines --select NP",
    "JSONL to JSON": "rows.jsonl --format json",
    "CSV to JSON": "rows.csv --format json",
    "Parquet to JSON": "rows.parquet --format json",
}


def save(sentences: list[str], count: int) -> None:
    """Files with one sentence a row."""
    with (
        open("lines", "w", encoding="utf-8") as lines,
        open("rows.jsonl", "w", encoding="utf-8") as jsonl,
        open("rows.csv", "w", encoding="utf-8", newline="") as table,
    ):
        writer = csv.writer(table)
        writer.writerow(["id", "text"])
        for number, sentence in enumerate(islice(cycle(sentences), count)):
            print(sentence, file=lines)
            print(json.dumps({"id": number, "text": sentence}), file=jsonl)
            writer.writerow([number, sentence])
    pyarrow.parquet.write_table(pyarrow.json.read_json("rows.jsonl"), "rows.parquet")


def arguments(call: str) -> list[str]:
    return ["parse", "--threads", "1", "--output", os.devnull, *call.split()]


def seconds(call: str) -> float:
    start = time.process_time()
    cli(arguments(call), standalone_mode=False)
    return time.process_time() - start


def reading_seconds(path: str) -> float:
    start = time.process_time()
    deque(Reader(plan_reading([path]), language_named("english"), print), maxlen=0)
    return time.process_time() - start


def compare_times(sentences: list[str]) -> None:
    save(sentences, len(sentences))
    Path("empty").touch()
    calls = ["empty", *CALLS.values()]
    runs = [[seconds(call) for call in calls] for _ in range(RUNS)]
    start_up, *least = map(min, zip(*runs, strict=True))
    tokens = sum(len(sentence.split()) for sentence in sentences)
    for name, total in zip(CALLS, least, strict=True):
        own, plain = total - start_up, least[0] - start_up
        reading = min(reading_seconds(CALLS[name].split()[0]) for _ in range(RUNS))
        costs = f"{own / tokens * 1e6:6.2f} µs a token  {own / plain:5.2f} times"
        print(f"{name:24} {costs}  {reading / own:5.1%} reading")


def compare_memory(sentences: list[str]) -> None:
    for count in (100_000, 1_000_000):
        save(sentences, count)
        for mode in ("jsonl", "csv", "parquet"):
            call = arguments(f"rows.{mode} --format json")
            command = [sys.executable, "-c", PEAK, sys.executable, "-m", "fastrnn", *call]
            peak = int(subprocess.check_output(command)) / 1024
            print(f"{mode:8} {count:>9,} rows  {peak:4.0f} MiB", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", type=os.path.abspath)
    options.add_argument("--memory", action="store_true")
    options.add_argument("--longest", type=int, default=400, help="leave out longer sentences")
    options.add_argument("--every", type=int, default=1, help="take one sentence in this many")
    given = options.parse_args()
    gc.set_threshold(50_000)  # as the command does
    trees = fastrnn.read_trees(given.treebank)[:: given.every]
    sentences = [" ".join(tree.leaves()) for tree in trees if tree.end <= given.longest]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        (compare_memory if given.memory else compare_times)(sentences)


if __name__ == "__main__":
    main()
