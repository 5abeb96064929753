"""Finishes a model, without training its network any further.

The costs of joint decoding are learned from the gold trees alone, and then confidence is fitted on
dev. With --search, the weight of the recursive score is chosen on dev before that, and the size of
a nudge on the first dev set.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

import fastrnn
from fastrnn.modelfile import Model, read_model, write_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.training.chart.agreement import with_joint_decoding
from fastrnn.training.chart.calibration import calibrated, with_best_nudge_step
from fastrnn.tree import Tree, forest_of

# The recursive score learns from a margin, so its scale need not match that of the span scores.
SCORE_WEIGHTS = (1.0, 0.5, 0.25)


def with_best_score_weight(model: Model, dev: list[Tree]) -> Model:
    """The model with its recursive score scaled by the weight at which it parses best."""

    def f1(candidate: Model) -> float:
        parser = fastrnn.Parser(Pipeline(candidate, Options()))
        return fastrnn.evaluate(dev, parser.parse_many(tree.leaves() for tree in dev)).f1

    scaled = ({"score": weight * model.tensors["score"]} for weight in SCORE_WEIGHTS)
    return max((replace(model, tensors=model.tensors | score) for score in scaled), key=f1)


def main() -> None:
    """Write the calibrated model."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", type=Path)
    options.add_argument("output", type=Path)
    options.add_argument("gold", type=Path)
    options.add_argument("--search", action="store_true")
    options.add_argument("dev", type=Path, nargs="+")
    args = options.parse_args()
    dev = [fastrnn.read_trees(path) for path in args.dev]
    model = with_joint_decoding(read_model(args.model), forest_of(fastrnn.read_trees(args.gold)))
    all_dev = [tree for trees in dev for tree in trees]
    if args.search:
        model = with_best_nudge_step(with_best_score_weight(model, all_dev), dev[0])
    write_model(calibrated(model, all_dev), args.output)


if __name__ == "__main__":
    main()
