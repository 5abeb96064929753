"""What reranking adds to each shipped model on MASC dev, and its speed beside another checkout.

A p-value is that of the gain in F1, by 10,000 random exchanges. The time is that of the whole
command `fastrnn parse --rerank` on the sentences of MASC dev. The two checkouts run in turn on the
same core, each with its own models, and each figure is the median of the pairs.
"""

import argparse
from functools import partial
from pathlib import Path

from against import Checkout, in_turn
from machine import DATA, ROOT, introduce, one_core, table, write_lines

import fastrnn
from fastrnn.evaluation.significance import compare
from fastrnn.modelfile import shipped_models
from fastrnn.tree import forest_of


def gains(dev: list[fastrnn.Tree], models: list[str], reranker: str) -> None:
    """Print each model's F1 with and without the reranker, and the reranker's as a parser."""

    def parses(model: str, reranker: str | None = None) -> list[fastrnn.Tree]:
        parser = fastrnn.load(model, reranker=reranker)
        return list(parser.parse_many(tree.leaves() for tree in dev))

    rows = []
    for model in models:
        both = parses(model), parses(model, reranker)
        scores, gain = (
            (fastrnn.evaluate(dev, trees).f1 for trees in both),
            compare(*map(forest_of, (dev, *both))).f1,
        )
        rows.append([f"`{model}`", *scores, f"{gain.difference:+.2f}", f"{gain.p_value:.4f}"])
    table(["Model", "F1", "Reranked", "Gain", "p"], rows)
    print(
        f"\n{reranker} as a parser, at beam 5: F1 {fastrnn.evaluate(dev, parses(reranker)).f1:.2f}"
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--against", type=Path, help="another checkout, built in place")
    options.add_argument("--reranker", default="en-ssn", help="this checkout's reranker")
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--work", type=Path, default=ROOT / "build" / "speed")
    options.add_argument("--pairs", type=int, default=5)
    args = options.parse_args()
    introduce(__doc__)
    dev = fastrnn.read_trees(args.data / "masc-2" / "dev.mrg")
    gains(dev, [model for model in shipped_models() if model != "en-ssn"], args.reranker)
    if args.against:
        args.work.mkdir(parents=True, exist_ok=True)
        text = write_lines(args.work / "dev.txt", [" ".join(tree.leaves()) for tree in dev])
        other = partial(Checkout(args.against, "en").command, text, "--rerank")
        ours = partial(Checkout(ROOT, "en").command, text, "--reranker", args.reranker)
        with one_core():
            table(["The other, s", "This, s", "Ratio"], [[*in_turn(other, ours, args.pairs)]])


if __name__ == "__main__":
    main()
