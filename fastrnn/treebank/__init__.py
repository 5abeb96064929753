"""Treebanks: reading, cleaning, binarizing, scoring and significance."""

from fastrnn.treebank.reader import read_trees
from fastrnn.treebank.scoring import Score, evaluate

__all__ = ["Score", "evaluate", "read_trees"]
