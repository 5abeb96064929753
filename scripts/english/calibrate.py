"""Finishes a model. No weight of the network changes.

The costs of joint decoding are learned from the gold trees alone, and then confidence is fitted on
dev. With --nudge, the size of a nudge is chosen on the first dev set.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import fastrnn
from fastrnn.modelfile import read_model, write_model
from fastrnn.training.chart.agreement import with_joint_decoding
from fastrnn.training.chart.calibration import calibrated, with_best_nudge_step
from fastrnn.tree import forest_of


def main() -> None:
    """Write the calibrated model."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", type=Path)
    options.add_argument("output", type=Path)
    options.add_argument("gold", type=Path)
    options.add_argument("--nudge", action="store_true")
    options.add_argument("dev", type=Path, nargs="+")
    args = options.parse_args()
    dev = [fastrnn.read_trees(path) for path in args.dev]
    model = with_joint_decoding(read_model(args.model), forest_of(fastrnn.read_trees(args.gold)))
    if args.nudge:
        model = with_best_nudge_step(model, dev[0])
    write_model(calibrated(model, [tree for trees in dev for tree in trees]), args.output)


if __name__ == "__main__":
    main()
