"""Split the sentences of a text into clauses, and print each with its offsets, between tabs.

Usage: python examples/split_clauses.py FILE

A clause is printed without the clauses inside it, which follow on lines of their own.
"""

import sys
from pathlib import Path

import fastrnn


def with_conjunction(clause):
    """A clause such as "it rained" takes along its "because", unless it shares that with others."""
    parent = clause.parent
    is_alone = sum(child.category == "S" for child in parent.children) == 1
    return parent if parent.category == "SBAR" and is_alone and clause.category == "S" else clause


def split(tree):
    """Each clause, with the text that is its own."""
    clauses = list(map(with_conjunction, tree.clauses()))
    for number, clause in enumerate(clauses):
        # In preorder, the clauses inside one are those that follow it and start before its end.
        inner = [other for other in clauses[number + 1 :] if other.start < clause.end]
        yield clause, clause.without(inner).text


if __name__ == "__main__":
    for tree in fastrnn.load().parse_text(Path(sys.argv[1]).read_text(encoding="utf-8-sig")):
        for clause, text in split(tree):
            print(clause.start_char, clause.end_char, " ".join(text.split()), sep="\t")
