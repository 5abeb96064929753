"""Print each sentence's length, depth and number of clauses as CSV.

Usage: python examples/complexity.py FILE
"""

import csv
import sys
from pathlib import Path

import fastrnn

CLAUSES = {"S", "SINV", "SQ"}


def depth(tree: fastrnn.Tree) -> int:
    """The most phrases that lie between the root and one word."""
    levels, phrases = 0, [tree]
    while phrases := [child for node in phrases for child in node.children if child.children]:
        levels += 1
    return levels


table = csv.writer(sys.stdout, lineterminator="\n")
table.writerow(["tokens", "depth", "clauses", "sentence"])
for tree in fastrnn.load().parse_text(Path(sys.argv[1]).read_text(encoding="utf-8")):
    clauses = sum(node.label in CLAUSES for node in tree.subtrees())
    table.writerow([tree.end, depth(tree), clauses, " ".join(tree.text.split())])
