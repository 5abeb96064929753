"""The sentences that a model is unsure of, which are those worth a teacher's time.

Biomedical ones are left out, for a teacher that has not seen CRAFT.
"""

from __future__ import annotations

import argparse
import random
from pathlib import Path

from overlap import signature
from sentences import sentences_of

import fastrnn

SURE = 0.6
BIOMEDICAL = ("oanc_biomed", "oanc_plos")


def main() -> None:
    """Print the sentences."""
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "model", "sentences"):
        options.add_argument(name, type=Path)
    args = options.parse_args()
    biomedical = {
        signature(words)
        for name in BIOMEDICAL
        for words in sentences_of(args.data / "text" / f"{name}.jsonl.xz", random.Random(0))
    }
    sentences = [line.split() for line in args.sentences.read_text("utf-8").splitlines()]
    general = [words for words in sentences if signature(words) not in biomedical]
    trees = fastrnn.load(args.model, confidence=True).parse_many(general)
    for words, tree in zip(general, trees, strict=True):
        if tree.confidence < SURE:
            print(*words)


if __name__ == "__main__":
    main()
