"""Parse with the fast model, and send only the least certain sentences to the transformer.

    python cascade.py sentences.txt 0.2

The second argument is the share of the tokens that the transformer may parse. A third names another
accurate model. The transformer needs the `transformer` extra.
"""

import sys
from pathlib import Path

import fastrnn


def doubt(tree: fastrnn.Tree) -> float:
    """The number of wrong phrases to expect in a tree, for each of its tokens."""
    phrases = [node for node in tree.subtrees() if node.word is None][1:]
    return sum(1 - phrase.confidence for phrase in phrases) / max(tree.end, 1)


def parse_in_cascade(sentences: list[str], share: float, model: str) -> list[fastrnn.Tree]:
    """A tree for each sentence."""
    trees = list(fastrnn.load("en", confidence=True).parse_many(sentences))
    budget, doubtful = share * sum(tree.end for tree in trees), []
    for index in sorted(range(len(trees)), key=lambda index: -doubt(trees[index])):
        budget -= trees[index].end
        if budget < 0:
            break
        doubtful.append(index)
    better = fastrnn.load(model).parse_many(sentences[index] for index in doubtful)
    for index, tree in zip(doubtful, better, strict=True):
        trees[index] = tree
    return trees


if __name__ == "__main__":
    path, share, model = [*sys.argv[1:], "en-transformer"][:3]
    lines = Path(path).read_text("utf-8").splitlines()
    print(*parse_in_cascade(lines, float(share), model), sep="\n")
