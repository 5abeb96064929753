"""How well `fastrnn complexity` on raw text agrees with gold trees, and how long it takes.

Usage: python benchmarks/complexity.py agreement [--model MODEL]...
       python benchmarks/complexity.py time [--model MODEL] [--copies N] [--runs N]

agreement: each MASC dev document is measured twice: by the command, with its defaults, from the raw
text; and from the document's gold trees, without those that have no final stop and no clause, which
the command leaves out too. r is Pearson's over the documents. The bias is the difference of the two
means, and the error is the median absolute difference, both as percentages of the gold mean.
The last two columns are r against all the gold trees, headings included, and r without the
transcripts of speech, which have few stops or none.

time: the CPU time of whole commands on one thread, on copies of those documents, in turn.
"""

import argparse
import json
import os
import resource
import subprocess
from pathlib import Path
from statistics import median

import numpy as np
from machine import DATA, FASTRNN, table

from fastrnn.forest.forest import Forest
from fastrnn.io.treebank.reader import read_forests
from fastrnn.syntax.measures import INDICES, Measures

TEXTS, TREES = (DATA / "masc" / kind / "dev" for kind in ("untokenized", "original"))


def gold_indices(text: Path, measures: Measures, only_prose: bool) -> np.ndarray:
    """The 14 indices of one document's gold trees, of which a few are malformed and left out."""
    batches = read_forests([TREES / f"{text.stem}.mrg"], on_malformed=lambda error: None)
    forest = Forest.concatenate(batch.forest for batch in batches)
    starts_line = np.full(len(forest), only_prose)
    totals = measures.count(forest, starts_line).totals.sum(axis=0, keepdims=True)
    return measures.values(totals)[0, -len(INDICES) :]


def agreement(models: list[str]) -> None:
    texts, measures = sorted(TEXTS.glob("*.txt")), Measures(["l2sca"], {}, "english")
    gold, whole = (
        np.array([gold_indices(text, measures, x) for text in texts]) for x in (True, False)
    )
    listed = (DATA / "masc" / "documents.tsv").read_text("utf-8").splitlines()
    genres = dict(line.split("\t")[1:] for line in listed)
    written = np.array([genres[text.stem] != "spoken" for text in texts])
    header, rows = ["Index"], [[name] for name in INDICES]
    for model in models:
        command = [*FASTRNN, "complexity", *texts, "--model", model, "--format", "json"]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
        found = np.array([[row[name] for name in INDICES] for row in map(json.loads, lines)])
        header += [f"{model}: r", "bias", "error", "r, all trees", "r, written"]
        for row, ours, theirs, unfiltered in zip(rows, found.T, gold.T, whole.T, strict=True):
            differences = 100 * (ours - theirs) / theirs.mean()
            row += [np.corrcoef(ours, theirs)[0, 1], f"{differences.mean():+.1f}%"]
            row += [f"{np.median(abs(differences)):.1f}%", np.corrcoef(ours, unfiltered)[0, 1]]
            row.append(np.corrcoef(ours[written], theirs[written])[0, 1])
    print(f"{len(texts)} documents, {written.sum()} of them written")
    table(header, rows)


def cpu_seconds(command: list[object]) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(list(map(str, command)), check=True, stderr=subprocess.DEVNULL)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def time(model: str, copies: int, runs: int) -> None:
    common = [*sorted(TEXTS.glob("*.txt")) * copies, "--input", "text", "--model", model]
    common += ["--threads", 1, "--output", os.devnull]
    commands = ["parse --format conllu", "complexity", "complexity --measures all"]
    seconds = [
        [cpu_seconds([*FASTRNN, *x.split(), *common]) for x in commands] for _ in range(runs)
    ]
    rows = [
        [command, median(run[at] for run in seconds), median(run[at] / run[0] for run in seconds)]
        for at, command in enumerate(commands)
    ]
    table(["Command", "CPU seconds", "Times parsing with dependencies"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["agreement", "time"])
    parser.add_argument("--model", action="append")
    parser.add_argument("--copies", type=int, default=5)
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.what == "agreement":
        agreement(options.model or ["en", "en-large"])
    else:
        time((options.model or ["en"])[0], options.copies, options.runs)


if __name__ == "__main__":
    main()
