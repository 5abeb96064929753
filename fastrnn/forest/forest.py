"""`Forest`: a batch of trees, as columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastrnn.base.arrays import Floats, Ints, bounds_of, runs
from fastrnn.forest._columns import Columns, find_parents, join
from fastrnn.forest._printer import print_trees
from fastrnn.forest._reader import Numbering

__all__ = ["Forest", "find_parents"]

_OF_TREES = ("ranges", "bases", "owners", "scores")
_OF_TOKENS = (
    "offsets",
    "tags",
    "source_offsets",
    "heads",
    "relations",
    "universal_tags",
    "lemma_rules",
    "features",
)
_OF_PHRASES = ("labels", "starts", "ends", "parents", "confidences", "functions")


@dataclass(frozen=True, kw_only=True)
class Forest:
    """Trees laid end to end. Arrays are C-contiguous, and making a forest copies none of them.

    Tree t has the tokens `token_bounds[t] : token_bounds[t + 1]` and the phrases
    `phrase_bounds[t] : phrase_bounds[t + 1]`, in preorder and with the root first. A unary chain
    is a run of phrases over the same tokens. A tree with no words still has its root, and a tree
    has no phrase only if it is one tagged word.
    """

    names: Sequence[str]  # what tags, labels, functions and relations index
    text: str  # holds every word
    language: str = "english"  # names the head rules that go with the labels

    token_bounds: Ints  # shape (trees + 1,)
    phrase_bounds: Ints  # shape (trees + 1,)
    ranges: Ints  # shape (trees, 2): where each sentence lies in `text`

    offsets: Ints  # shape (tokens, 2): where each word lies in `text`
    tags: Ints  # shape (tokens,)

    labels: Ints  # shape (phrases,)
    starts: Ints  # shape (phrases,): counted from the tree's first token
    ends: Ints  # shape (phrases,)
    parents: Ints  # shape (phrases,): counted from the tree's root, whose own is -1

    # Shape (trees,): the offset of each sentence in its document. Without it, they are 0.
    bases: NDArray[np.int64] | None = None
    # Shape (tokens, 2): each word's offsets in its document, if `text` was taken out of markup.
    source_offsets: NDArray[np.int64] | None = None
    # Shape (trees,): in n-best lists, the sentence that each tree is for, in rising order.
    owners: Ints | None = None
    scores: NDArray[np.float64] | None = None  # shape (trees,)
    confidences: Floats | None = None  # shape (phrases,): a root's is its sentence's
    # Shape (phrases,): what follows the label, such as "-SBJ" or "-LOC-PRD"; -1 for nothing.
    functions: Ints | None = None
    heads: Ints | None = None  # shape (tokens,): counted from the tree's first token; -1 for root
    relations: Ints | None = None  # shape (tokens,)
    universal_tags: Ints | None = None  # shape (tokens,)
    lemma_rules: Ints | None = None  # shape (tokens,): names that `lemmas.apply_rule` takes
    features: Ints | None = None  # shape (tokens,): names such as "Number=Sing|Person=3", or "_"

    def __len__(self) -> int:
        return len(self.token_bounds) - 1

    @property
    def lengths(self) -> Ints:
        """The number of tokens in each tree."""
        return np.diff(self.token_bounds)

    def token_trees(self) -> Ints:
        """The tree of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def phrase_trees(self) -> Ints:
        """The tree of each phrase."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.phrase_bounds))

    def columns(self) -> Columns:
        """The forest as compiled code reads it. Nothing is copied, and every index is checked."""
        return Columns(vars(self))

    def words(self) -> list[str]:
        """Every word, in order."""
        return self.columns().words(0, len(self.tags))

    def word_ids(self) -> tuple[Ints, list[str]]:
        """Each token's index among the distinct words, and those words as they first appear."""
        numbering = Numbering()
        return numbering.number_words(self.text, self.offsets), numbering.strings

    def named(self, test: Callable[[str], object]) -> NDArray[np.bool_]:
        """Which names pass a test, shape (names,). Index it with `tags` or `labels`."""
        return np.array([bool(test(name)) for name in self.names], bool)

    def split(self) -> list[Columns]:
        """The columns of each tree. Each has a copy of its own rows, and keeps no other alive."""
        return list(map(self.columns().cut, range(len(self))))

    def brackets(self, *, blank_empty: bool = False, confidences: bool = False) -> bytes:
        """A line of UTF-8 for each tree; with `blank_empty`, a blank one for a tree with no words.

        `confidences` follow the labels, as in `NP=0.986`, where treebank readers expect an index.
        A control character, or half of a surrogate pair, is printed as U+FFFD.
        """
        return print_trees(
            self.columns(), printable=True, confidences=confidences, blank_empty=blank_empty
        )

    def strings(self) -> list[str]:
        """Each tree in brackets."""
        return print_trees(self.columns()).decode(errors="surrogatepass").split("\n")[:-1]

    def with_full_labels(self) -> Forest:
        """The same trees, with their functions as part of their labels."""
        if self.functions is None:
            return self
        suffixes = ["", *self.names]
        pairs = self.labels.astype(np.int64) * len(suffixes) + self.functions + 1
        distinct, labels = np.unique(pairs, return_inverse=True)
        full = [self.names[x // len(suffixes)] + suffixes[x % len(suffixes)] for x in distinct]
        names = [*self.names, *sorted(set(full).difference(self.names))]
        ids = {name: number for number, name in enumerate(names)}
        numbers = np.array([ids[name] for name in full], np.int32)
        return replace(self, names=names, labels=numbers[labels], functions=None)

    def take(self, indices: ArrayLike) -> Forest:
        """Some of the trees, in the given order. They share this forest's text and names."""
        trees = np.asarray(indices, np.intp)
        fields = vars(self).copy()
        rows = dict.fromkeys(_OF_TREES, trees)
        for name, columns in (("token_bounds", _OF_TOKENS), ("phrase_bounds", _OF_PHRASES)):
            firsts = fields[name][trees]
            counts = fields[name][trees + 1] - firsts
            fields[name] = bounds_of(counts)
            rows |= dict.fromkeys(columns, runs(firsts, counts))
        taken = {name: fields[name][own] for name, own in rows.items() if fields[name] is not None}
        return Forest(**fields | taken)

    @classmethod
    def concatenate(cls, forests: Iterable[Forest]) -> Forest:
        """The trees of some forests, without `owners`. Names are renumbered."""
        return cls(**join([forest.columns() for forest in forests]))

    @classmethod
    def join(cls, trees: Iterable[Columns]) -> Forest:
        """The inverse of `split`."""
        return cls(**join(list(trees)))
