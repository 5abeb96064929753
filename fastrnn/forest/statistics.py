"""What a treebank holds."""

from collections import Counter
from collections.abc import Iterable, Iterator

from fastrnn.base.arrays import Ints
from fastrnn.base.escaping import printable
from fastrnn.forest.forest import Forest


def _counts(forest: Forest, column: Ints) -> dict[str, int]:
    """How often each name is in a column, in the order in which they first appear."""
    return {forest.names[name]: count for name, count in Counter(column.tolist()).items()}


def describe(forests: Iterable[Forest]) -> Iterator[str]:
    """Lines of a report on cleaned trees: sizes, then each label and tag, commonest first."""
    labels: Counter[str] = Counter()
    tags: Counter[str] = Counter()
    words: set[str] = set()
    trees = longest = 0
    for forest in forests:
        trees, longest = trees + len(forest), int(forest.lengths.max(initial=longest))
        labels.update(_counts(forest, forest.labels[forest.parents >= 0]))
        tags.update(_counts(forest, forest.tags))
        words.update(forest.word_ids()[1])
    sizes = {
        "trees": trees,
        "tokens": tags.total(),
        "distinct words": len(words),
        "phrases": labels.total(),
        "mean length": f"{tags.total() / max(trees, 1):.1f}",
        "longest": longest,
    }
    yield from (f"{name:16}{size:>10}" for name, size in sizes.items())
    for title, counts in (("labels", labels), ("tags", tags)):
        yield from ("", f"{title:16}{len(counts):10}")
        yield from (f"  {printable(name):14}{count:10}" for name, count in counts.most_common())
