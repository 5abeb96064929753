"""Chooses the sentences for the teacher to label, and writes a bit for each line of the text.

Every source gives as many tokens as any other, or all that it has. Within a source, a sentence is
the likelier to be chosen the less sure `en` is of it. None is in a dev or test set.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from texts import read_held_out, read_lines, signature

import fastrnn

# Added to a sentence's surprise for each token, so that the surest ones have a chance too.
LEAST_WEIGHT = 0.01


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


def main() -> None:
    """Write the bits, packed, to OUTPUT."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    options.add_argument("output", type=Path)
    options.add_argument("--tokens", type=int, required=True)
    options.add_argument("--most", type=int, help="lines of each source to choose from")
    args = options.parse_args()
    sources, held_out = read_lines(args.data), read_held_out(args.work)
    sizes = [sum(line.count(" ") + 1 for line in lines[: args.most]) for lines in sources]
    share, parser = even_share(sizes, args.tokens), fastrnn.load(confidence=True)
    rng, chosen, first = np.random.default_rng(0), [], 0
    for lines in sources:
        sentences = {first + i: line.split(" ") for i, line in enumerate(lines[: args.most])}
        sentences = {line: x for line, x in sentences.items() if signature(x) not in held_out}
        order = np.array(list(sentences))[unsure_first(list(sentences.values()), parser, rng)]
        chosen.append(order[np.cumsum([len(sentences[line]) for line in order]) <= share])
        first += len(lines)
    np.save(args.output, np.packbits(np.bincount(np.concatenate(chosen))))


if __name__ == "__main__":
    main()
