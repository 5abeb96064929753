"""What a treebank holds."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fastrnn.tree import Tree, nodes_of


def describe(trees: Iterable[Tree]) -> Iterator[str]:
    """Lines of a report: sizes, then each label and tag with its count, commonest first."""
    lengths: Counter[int] = Counter()
    labels: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    words: set[str] = set()
    for nodes in map(nodes_of, trees):
        lengths[len(nodes.words)] += 1
        labels.update(nodes.labels[nodes.wrapped :])
        tags.update(nodes.tags)
        words.update(nodes.words)
    sizes = {
        "trees": lengths.total(),
        "tokens": tags.total(),
        "distinct words": len(words),
        "phrases": labels.total(),
        "mean length": f"{tags.total() / max(lengths.total(), 1):.1f}",
        "longest": max(lengths, default=0),
    }
    yield from (f"{name:16}{size:>10}" for name, size in sizes.items())
    for title, counts in (("labels", labels), ("tags", tags)):
        yield from ("", f"{title:16}{len(counts):10}")
        yield from (f"  {name:14}{count:10}" for name, count in counts.most_common())
