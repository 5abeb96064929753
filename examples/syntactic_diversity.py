"""Measure how varied the syntax of some answers is, whatever their words.

Usage: python examples/syntactic_diversity.py FILE

FILE has one answer on each line. Every sentence is compared with those of the other answers.
"""

import sys
from collections import Counter
from itertools import combinations, product
from pathlib import Path

import fastrnn


def report(answers):
    """The lines of a report on some answers, each of which is a list of trees."""
    pairs = distance = similarity = 0
    for one, other in combinations(answers, 2):
        for a, b in product(one, other):
            pairs += 1
            distance += fastrnn.distance(a, b)
            similarity += fastrnn.similarity(a, b, words=False)
    if not pairs:
        sys.exit("There must be at least two answers.")
    templates = Counter(tree.template(2) for trees in answers for tree in trees)
    yield f"mean edit distance: {distance / pairs:.2f}"
    yield f"mean similarity: {similarity / pairs:.3f}"
    yield f"distinct templates: {len(templates)} in {templates.total()} sentences"
    for template, count in templates.most_common(5):
        yield f"{count}\t{template}"


if __name__ == "__main__":
    lines = Path(sys.argv[1]).read_text(encoding="utf-8-sig").splitlines()
    print("\n".join(report(list(fastrnn.load().parse_documents(lines)))))
