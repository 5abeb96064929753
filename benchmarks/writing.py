"""How well formed a model's trees are, and how it copes with sentences that run together.

The odd-shape rate is the number of distinct matches, for each 1,000 sentences, of some patterns for
shapes that a treebank seldom has, such as a verb phrase with no verb.

A run-on is four MCTB statements of 5 to 24 tokens in a row, without their full stops or first
capitals. Its gold tree has their clauses side by side under one S, as a treebank joins clauses.
NML is not scored. T-units are those that `complexity` counts.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from machine import DATA, introduce, table

import fastrnn
from fastrnn import Tree
from fastrnn.evaluation.scoring import count, summarize
from fastrnn.tree import forest_of

JOINED = 4


def odd_shape_rate(trees: Sequence[Tree], patterns: Sequence[fastrnn.Pattern]) -> float:
    return 1000 * sum(len(tree.find(p)) for tree in trees for p in patterns) / len(trees)


def parses_of(parser: fastrnn.Parser, trees: Sequence[Tree]) -> list[Tree]:
    return list(parser.parse_many(tree.leaves() for tree in trees))


def as_typed(tree: Tree) -> Tree:
    """A sentence without its final stop, and with a small first letter unless that word is "I"."""
    *_, stop = tree.subtrees(lambda node: node.word is not None)
    tree = tree.without([stop])
    first = next(tree.subtrees(lambda node: node.word is not None))
    word = first.word if first.word == "I" else first.word.lower()
    return tree.replace(first, Tree(first.label, word))


def f1_of(gold: Sequence[Tree], found: Sequence[Tree]) -> float:
    return summarize(count(forest_of(gold), forest_of(found), ignore=["NML"]).tallies).f1


def run_ons(parser: fastrnn.Parser, trees: Sequence[Tree]) -> list[float]:
    """F1 apart and together, and the T-units found together as a percentage of those apart."""
    statements = [tree for tree in trees if tree[0].label == "S" and tree.leaves()[-1] == "."]
    chosen = [tree for tree in statements if 5 <= tree.end <= 24]
    chosen = chosen[: len(chosen) // JOINED * JOINED]
    clauses = [as_typed(tree)[0] for tree in chosen]
    joined = [
        Tree("TOP", [Tree("S", clauses[first : first + JOINED])])
        for first in range(0, len(clauses), JOINED)
    ]
    apart, together = parses_of(parser, chosen), parses_of(parser, joined)
    share = 100 * fastrnn.complexity(together)["T"] / fastrnn.complexity(apart)["T"]
    return [f1_of(chosen, apart), f1_of(joined, together), share]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("models", nargs="*", default=["en", "en-large"])
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--patterns", type=Path, default=DATA.parent / "inputs" / "odd_shapes.txt")
    args = options.parse_args()
    introduce(__doc__)
    patterns = list(map(fastrnn.Pattern, args.patterns.read_text("utf-8").strip().splitlines()))
    masc = fastrnn.read_trees(args.data / "masc-2" / "dev.mrg")
    mctb = [x for path in sorted(args.data.glob("mctb/*.mrg")) for x in fastrnn.read_trees(path)]
    rows: list[list[object]] = [["Gold", odd_shape_rate(masc, patterns)]]
    for model in args.models:
        parser = fastrnn.load(model)
        rates = [odd_shape_rate(parses_of(parser, gold), patterns) for gold in (masc, mctb)]
        rows.append([model, *rates, *run_ons(parser, mctb)])
    header = ["Odd shapes: MASC dev", "MCTB", "F1 apart", "F1 run together", "T-units, %"]
    table(["Model", *header], rows)


if __name__ == "__main__":
    main()
