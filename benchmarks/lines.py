"""What it costs to look for several sentences on a line, when each line has only one.

Usage: python benchmarks/lines.py [DATA_FOLDER]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from itertools import accumulate
from pathlib import Path

from tokenizing import place_trees, read_corpus

import fastrnn
from fastrnn.cli import cli

METHOD = """\
Each dev sentence is put on a line as it was written, and parsed on one thread with `--input lines`
and with no `--input`. A bracket is right when its label and its first and last letter or digit are.
The time is the median ratio of five pairs of runs, in CPU seconds, with the model's loading.
"""
MODES = (["--input", "lines"], [])


def brackets(line: str, offsets: list[list[int]], spans: list[tuple[str, int, int]]) -> Counter:
    """Each phrase's label, and the number of letters and digits before its start and its end."""
    before = [0, *accumulate(map(str.isalnum, line))]
    found = [(label, before[offsets[a][0]], before[offsets[b - 1][1]]) for label, a, b in spans]
    return Counter(bracket for bracket in found if bracket[1] < bracket[2])


def parse(folder: Path, *options: str) -> float:
    """The CPU seconds that a run takes."""
    arguments = ["parse", str(folder / "in"), "--threads", "1", "-o", str(folder / "out"), *options]
    start = time.process_time()
    cli(arguments, standalone_mode=False)
    return time.process_time() - start


def report(corpus: Path, folder: Path) -> None:
    documents, _, trees = read_corpus(corpus)
    text, lines, gold = "".join(documents), [], []
    for tree, tokens in place_trees(trees, text):
        start = tokens[0][0]
        lines.append(text[start : tokens[-1][1]].replace("\n", " ").replace("\r", " "))
        phrases = [x for x in fastrnn.Tree.from_string(tree).subtrees() if x.children and x.parent]
        offsets = [[a - start, b - start] for a, b in tokens]
        gold.append(brackets(lines[-1], offsets, [(x.label, x.start, x.end) for x in phrases]))
    (folder / "in").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    for options in MODES:
        parse(folder, "--format", "json", *options)
        records = list(map(json.loads, (folder / "out").read_bytes().splitlines()))
        right = total = 0
        for line, wanted, record in zip(lines, gold, records, strict=True):
            spans = [(x["label"], x["start"], x["end"]) for x in record["spans"]]
            found = brackets(line, record["offsets"], spans)
            right, total = right + (wanted & found).total(), total + (wanted + found).total()
        name = " ".join(options) or "the default"
        print(f"{corpus.name}, {name}: {len(records)} lines, F1 {200 * right / total:.2f}")
    pairs = [[parse(folder, *options) for options in MODES] for _ in range(5)]
    ratio = statistics.median(default / given for given, default in pairs)
    print(f"{corpus.name}: the default takes {ratio:.3f} times as long")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    data = arguments.parse_args().data
    print(METHOD)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("masc", "craft"):
            report(data / name, Path(folder))


if __name__ == "__main__":
    main()
