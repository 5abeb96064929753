"""The manual's way from a treebank to a fast model, on ICON (Indonesian). It needs PyTorch.

A teacher is fine-tuned from XLM-R, and labels the plain text that comes with the treebank. That
text is split after each full stop, question mark and exclamation mark, and sentences of over 70
tokens are left out. A student learns from those trees and twice the treebank, and a control from
the treebank alone. Each keeps its best pass on dev. Speed is that of `parse_many` on the dev
sentences, on one core, as the median of three rounds. A stopped run goes on from where it was.
"""

from __future__ import annotations

import argparse
import lzma
import re
import subprocess
import time
from pathlib import Path
from statistics import median

from machine import DATA, FASTRNN, ROOT, introduce, one_core, table, write_lines

import fastrnn

LONGEST = 70
TEACHER = ["--encoder", "FacebookAI/xlm-roberta-base", "--passes", "8"]
STUDENT = ["--passes", "15", "--set", "anneal=true"]


def trained(output: Path, treebanks: list[Path], dev: Path, options: list[str]) -> Path:
    """Train a model, unless an earlier run has finished it."""
    if not output.exists():
        unfinished = output.with_suffix(".part")
        command = ["train", *treebanks, "--dev", dev, "--output", unfinished, "--resume", *options]
        subprocess.run([*FASTRNN, *command], check=True)
        unfinished.rename(output)
    return output


def labelled(output: Path, text: Path, teacher: Path) -> Path:
    """Parse the plain text with the teacher, unless an earlier run has."""
    if not output.exists():
        sentences = re.split(
            r"\n|(?<= [.?!]) (?![.?!])", lzma.decompress(text.read_bytes()).decode()
        )
        kept = [sentence for sentence in sentences if 1 < len(sentence.split()) <= LONGEST]
        lines = write_lines(output.with_suffix(".txt"), kept)
        command = ["parse", lines, "--input", "tokens", "--model", teacher, "--output", output]
        subprocess.run([*FASTRNN, *command], check=True)
    return output


def tokens_a_second(parser: fastrnn.Parser, sentences: list[list[str]]) -> float:
    """The rate of one round."""
    start = time.perf_counter()
    tokens = sum(tree.end for tree in parser.parse_many(sentences, threads=1))
    return tokens / (time.perf_counter() - start)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--work", type=Path, default=ROOT / "build" / "icon")
    options.add_argument("--test", action="store_true", help="score the test set too, to publish")
    args = options.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    introduce(__doc__)
    folder, work = args.data / "icon", args.work
    train, dev = folder / "train.mrg", folder / "dev.mrg"
    teacher = trained(work / "teacher.safetensors", [train], dev, TEACHER)
    silver = labelled(work / "labelled.mrg", folder / "text.txt.xz", teacher)
    models = {
        "Teacher": teacher,
        "Student": trained(work / "student.safetensors", [silver, train, train], dev, STUDENT),
        "Control": trained(work / "control.safetensors", [train], dev, STUDENT),
    }
    splits = ["dev", "test"][: 1 + args.test]
    gold = [fastrnn.read_trees(folder / f"{split}.mrg") for split in splits]
    words = [[tree.leaves() for tree in trees] for trees in gold]
    rows = []
    for name, path in models.items():
        parser = fastrnn.load(path)
        found = map(parser.parse_many, words)
        scores = [fastrnn.evaluate(*pair).f1 for pair in zip(gold, found, strict=True)]
        with one_core():
            rate = median(tokens_a_second(parser, words[0]) for _ in range(3))
        rows.append([name, *scores, f"{rate:,.0f}"])
    table(["Model", *(f"{split} F1" for split in splits), "Tokens a second"], rows)


if __name__ == "__main__":
    main()
