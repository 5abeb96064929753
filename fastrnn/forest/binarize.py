"""Right binarization, and its exact inverse: Billingsley and Curran (2012), sections 5 and 5.1."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest._reader import Numbering
from fastrnn.forest.cleaning import keep_phrases, with_phrases
from fastrnn.forest.forest import Forest, find_parents
from fastrnn.forest.labels import WRAPPERS
from fastrnn.forest.punctuation import is_punctuation

_PUNCTUATION_TAGS = frozenset({".", ",", ":", "``", "''", "PU", "PUNC", "PUNCT", "PONCT"})


class BinarySpans(NamedTuple):
    """The 2n - 1 nodes of each binarized tree of n words, in preorder. Shapes are (nodes,).

    A chain is the labels over one span from the top down, without the root TOP and the tag.
    """

    starts: Ints  # counted from the tree's first token
    ends: Ints
    chain_ids: Ints
    chains: list[tuple[str, ...]]  # in the order in which they first appear


def is_intermediate(label: str) -> bool:
    """Whether binarizing made the node with this label."""
    return label.startswith("!")


def _protected(label: str) -> str:
    """A treebank's own label, with a backslash in front if it could pass for one of ours."""
    return "\\" + label if label.lstrip("\\").startswith("!") else label


def plain_label(label: str) -> str:
    """The treebank's own label for a node of a binarized tree that is not intermediate."""
    return label[1:] if label.startswith("\\") and label.lstrip("\\").startswith("!") else label


def _relabelled(forest: Forest, labels: list[str]) -> tuple[Forest, Ints]:
    """The forest with these among its names, and the number of each. Tags keep their numbers."""
    ids = {name: number for number, name in enumerate(forest.names)}
    names = [*forest.names, *(label for label in dict.fromkeys(labels) if label not in ids)]
    ids = {name: number for number, name in enumerate(names)}
    return replace(forest, names=names), np.array([ids[label] for label in labels], np.int32)


def _preorder_keys(forest: Forest, trees: Ints, starts: Ints, ends: Ints) -> NDArray[np.int64]:
    """Numbers that rise in preorder, and are equal for spans over the same words."""
    firsts = (forest.token_bounds[trees] + trees + starts).astype(np.int64)
    return firsts * (int(forest.lengths.max(initial=0)) + 1) - ends


def binarize(forest: Forest) -> Forest:
    """Branch each phrase to the right, but attach final punctuation at the top.

    `(S (A a) (B b) (C c) (. .))` becomes `(S (!S (A a) (!S (B b) (C c))) (. .))`.
    """
    forest = forest.with_full_labels()
    phrase_trees, token_trees = forest.phrase_trees(), forest.token_trees()
    positions = np.arange(len(token_trees), dtype=np.int32) - forest.token_bounds[token_trees]
    above = find_parents(forest.token_bounds, forest.phrase_bounds, forest.starts, forest.ends)[1]
    # Every node but the roots, phrases first and then words, with the row of its parent.
    parents = np.concatenate([forest.parents, above])
    trees, starts, ends, parents = (
        column[parents >= 0]
        for column in (
            np.concatenate([phrase_trees, token_trees]),
            np.concatenate([forest.starts, positions]),
            np.concatenate([forest.ends, positions + 1]),
            parents,
        )
    )
    parents += forest.phrase_bounds[trees]

    ids, words = forest.word_ids()
    stops = np.array(list(map(is_punctuation, words)), bool)[ids]
    stops = (stops | forest.named(_PUNCTUATION_TAGS.__contains__)[forest.tags]) & (above >= 0)
    stopped = forest.phrase_bounds[token_trees[stops]] + above[stops]
    has_stop = np.zeros(len(phrase_trees), bool)
    has_stop[stopped[forest.ends[stopped] == positions[stops] + 1]] = True
    # A new node runs from a child to the end of its parent, or to the parent's final punctuation.
    limits = (forest.ends - has_stop)[parents]
    added = (ends < limits) & (has_stop[parents] | (starts > forest.starts[parents]))

    own = list(map(_protected, forest.names))
    named, numbers = _relabelled(forest, [*own, *("!" + label for label in own)])
    labels = numbers[np.concatenate([forest.labels, len(own) + forest.labels[parents[added]]])]
    trees = np.concatenate([phrase_trees, trees[added]])
    starts = np.concatenate([forest.starts, starts[added]])
    ends = np.concatenate([forest.ends, limits[added]])
    # The sort is stable, so unary chains keep their order.
    order = np.argsort(_preorder_keys(forest, trees, starts, ends), kind="stable")
    bounds = bounds_of(np.bincount(trees, minlength=len(forest)))
    return with_phrases(named, bounds, labels[order], starts[order], ends[order])


def unbinarize(forest: Forest) -> Forest:
    """Remove the nodes that `binarize` added. A root stays, whatever its label."""
    forest = forest.with_full_labels()
    forest = keep_phrases(
        forest, ~forest.named(is_intermediate)[forest.labels] | (forest.parents < 0)
    )
    named, numbers = _relabelled(forest, list(map(plain_label, forest.names)))
    return replace(named, labels=numbers[forest.labels])


def binary_spans(forest: Forest) -> BinarySpans:
    """The nodes of the binarized trees. A tree with no words has none."""
    forest = binarize(forest)
    phrase_trees, token_trees = forest.phrase_trees(), forest.token_trees()
    positions = np.arange(len(token_trees), dtype=np.int32) - forest.token_bounds[token_trees]
    filled = forest.starts < forest.ends
    wrapper = (forest.parents < 0) & forest.named(WRAPPERS.__contains__)[forest.labels]
    starts = np.concatenate([forest.starts[filled], positions])
    ends = np.concatenate([forest.ends[filled], positions + 1])
    keys = _preorder_keys(forest, np.concatenate([phrase_trees[filled], token_trees]), starts, ends)
    order = np.argsort(keys, kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=keys.min(initial=0) - 1))
    # Phrases were in preorder already, so each node's chain is a run of `labels`. Spelled with a
    # letter for each label, chains can be numbered as words are.
    labels = forest.labels[filled & ~wrapper]
    is_label = np.concatenate([~wrapper[filled], np.zeros(len(positions), bool)])
    bounds = bounds_of(is_label[order])[np.append(firsts, len(order))]
    spelled = labels.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    numbering = Numbering()
    ids = numbering.number_words(spelled, np.stack([bounds[:-1], bounds[1:]], axis=1))
    chains = [tuple(forest.names[ord(letter)] for letter in chain) for chain in numbering.strings]
    return BinarySpans(starts[order[firsts]], ends[order[firsts]], ids, chains)
