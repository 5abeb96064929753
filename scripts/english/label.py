"""Labels the dev sets with the teacher, and then the chosen sentences, a part at a time.

A part holds line numbers and records, and no words. Lines that are in a part already are passed
over, so a stopped run goes on, even with nothing but the parts.
"""

from __future__ import annotations

import argparse
import time
from itertools import chain
from pathlib import Path

import numpy as np
import records
from records import TREE_FIELDS, Names, Records
from safetensors import safe_open
from teacher import Teacher, thread_pool, word_pieces
from texts import read_lines, read_text

PART_SENTENCES = 12500


class Labeller:
    """The trained teacher."""

    def __init__(self, path: Path, names: Names, threads: int) -> None:
        self.names, self.pool = names, thread_pool(threads)
        with safe_open(path, "pt") as saved:
            self.encoder = saved.metadata()["encoder"]
            self.teacher = Teacher(self.encoder, int(saved.metadata()["layers"]), names).eval()
            self.teacher.load_state_dict({x: saved.get_tensor(x) for x in saved.offset_keys()})
        self.teacher.encoder.pack(merge=True)

    def __call__(self, sentences: list[list[str]]) -> Records:
        labels = self.teacher.label_text(word_pieces(sentences, self.encoder), self.pool)
        # The teacher may split a phrase in any way. Binarized by rule, trees compress better.
        pairs = zip(sentences, records.sentences_of(labels), strict=True)
        forest = records.forest_of(records.brackets(*pair, self.names) for pair in pairs)
        labels[TREE_FIELDS] = records.of_phrases(forest, self.names)[TREE_FIELDS]
        return labels


def main() -> None:
    """Write WORK/dev/NAME.bz2 or, with LABELS, the parts in that folder."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    options.add_argument("teacher", type=Path)
    options.add_argument("labels", type=Path, nargs="?")
    options.add_argument("--threads", type=int, required=True)
    args = options.parse_args()
    label = Labeller(args.teacher, Names.read(args.work / "names.json"), args.threads)
    folder = args.labels or args.work / "dev"
    folder.mkdir(exist_ok=True)
    if args.labels is None:
        for path in sorted(args.work.glob("gold/*-dev.bz2")):
            text = read_text(path.with_suffix(".txt.xz"))
            records.write_labels(folder / path.name, np.arange(len(text)), label(text))
        return
    label.names.write(folder / "names.json")
    text = list(chain.from_iterable(read_lines(args.data)))
    chosen = np.flatnonzero(np.unpackbits(np.load(folder / "chosen.npy")))
    due = np.random.default_rng(0).permutation(chosen)
    parts = sorted(folder.glob("*.bz2"))
    for path in parts:
        due = due[~np.isin(due, records.read_labels(path)[0])]
    for part, first in enumerate(range(0, len(due), PART_SENTENCES), len(parts)):
        lines, started = np.sort(due[first : first + PART_SENTENCES]), time.monotonic()
        labels = label([text[line].split(" ") for line in lines])
        records.write_labels(folder / f"{part:03}.bz2", lines, labels)
        print(
            f"part {part}: {len(labels):,} tokens, {time.monotonic() - started:.0f} s", flush=True
        )


if __name__ == "__main__":
    main()
