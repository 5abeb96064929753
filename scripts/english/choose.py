"""Chooses the sentences for the teacher to label, and writes them in parts to WORK/text.

All of the informal text is chosen. Every other source gives as many tokens as any other, or all
that it has. Within such a source, a sentence is the likelier to be chosen the less sure `en` is of
it. No sentence is in a dev or test set. A sixteenth as much again is chosen for the reranker,
which must learn from sentences that the parsers have not seen. The sentences that remain go to
WORK/rest.txt, for a faster model to label.
"""

from __future__ import annotations

import argparse
import lzma
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from texts import UNSEEN, read_held_out, signature

import fastrnn

# Added to a sentence's surprise for each token, so that the surest ones have a chance too.
LEAST_WEIGHT = 0.01
PART_SENTENCES = 5000
UNSEEN_SHARE = 1 / 16


def even_share(sizes: list[int], total: int) -> float:
    """The tokens to take from each source that has them, so that all together give `total`."""
    for taken, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - taken) >= total:
            return total / (len(sizes) - taken)
        total -= size
    return max(sizes)


def unsure_first(
    sentences: list[list[str]], parser: fastrnn.Parser, rng: np.random.Generator
) -> NDArray[np.intp]:
    """A weighted random order."""
    confidences = np.array([tree.confidence for tree in parser.parse_many(sentences)])
    weights = LEAST_WEIGHT - np.log(confidences.clip(1e-6)) / list(map(len, sentences))
    return np.argsort(rng.exponential(size=len(weights)) / weights)


def read_sources(folder: Path, held_out: set[str], most: int | None) -> list[list[str]]:
    """The lines of each file of tokenized sentences."""
    sources = []
    for path in sorted(folder.glob("*.txt.xz")):
        lines = lzma.decompress(path.read_bytes()).decode().split("\n")[:-1][:most]
        sources.append([line for line in lines if signature([line]) not in held_out])
    return sources


def count_tokens(lines: list[str]) -> NDArray[np.int64]:
    return np.array([line.count(" ") + 1 for line in lines], np.int64)


def write_parts(lines: list[str], folder: Path, prefix: str, rng: np.random.Generator) -> None:
    """Write some sentences in parts, each of which is a random sample of them."""
    rng.shuffle(lines)
    folder.mkdir(exist_ok=True)
    for part, first in enumerate(range(0, len(lines), PART_SENTENCES)):
        text = "".join(f"{line}\n" for line in lines[first : first + PART_SENTENCES])
        (folder / f"{prefix}{part:03}.txt").write_text(text, "utf-8")
    print(f"Chose {len(lines):,} sentences, with {count_tokens(lines).sum():,} tokens.")


def main() -> None:
    """Write the parts."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    options.add_argument("--tokens", type=int, required=True)
    options.add_argument("--most", type=int, help="lines of each source to choose from")
    args = options.parse_args()
    held_out, rng = read_held_out(args.work), np.random.default_rng(0)
    informal = read_sources(args.data / "sentences" / "informal", held_out, args.most)
    chosen = [line for lines in informal for line in lines]
    sources = read_sources(args.data / "sentences", held_out, args.most)
    wanted = args.tokens - int(count_tokens(chosen).sum())
    totals = [int(count_tokens(lines).sum()) for lines in sources]
    share = even_share(totals, wanted)
    share_with_unseen = even_share(totals, wanted + int(UNSEEN_SHARE * args.tokens))
    parser, unseen, rest = fastrnn.load(confidence=True), [], []
    for lines in sources:
        order = unsure_first([line.split(" ") for line in lines], parser, rng)
        sizes = count_tokens(lines)[order]
        first, last = np.searchsorted(np.cumsum(sizes) - sizes, [share, share_with_unseen])
        chosen += [lines[index] for index in order[:first]]
        unseen += [lines[index] for index in order[first:last]]
        rest += [lines[index] for index in np.sort(order[last:])]
    write_parts(chosen, args.work / "text", "", rng)
    write_parts(unseen, args.work / "text", UNSEEN, rng)
    (args.work / "rest.txt").write_text("".join(f"{line}\n" for line in rest), "utf-8")


if __name__ == "__main__":
    main()
