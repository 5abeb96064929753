"""Questions without their mark, which people often leave off and which the treebanks seldom do.

They are the questions of a treebank, and those of some text as a model parses them with the mark.
"""

from __future__ import annotations

import argparse
from itertools import chain
from pathlib import Path

from silver import FINAL_STOP

import fastrnn

LONGEST = 20


def main() -> None:
    """Print the trees."""
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "sentences", "treebank"):
        options.add_argument(name, type=Path)
    args = options.parse_args()
    lines = args.sentences.read_text("utf-8").splitlines()
    parsed = fastrnn.load(args.model).parse_many(x.split() for x in lines if x.endswith("?"))
    for tree in chain(fastrnn.read_trees(args.treebank), parsed):
        if tree.end <= LONGEST and tree.children[0].label in ("SBARQ", "SQ"):
            bare, marks = FINAL_STOP.subn("", str(tree))
            if marks:
                print(bare)


if __name__ == "__main__":
    main()
