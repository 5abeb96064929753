"""What the morphology layer takes from a treebank by counting, before any gradient is taken."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation._morphology import Spellings
from fastrnn.annotation.guidelines import NO_VALUE, Analysis, permits, type_of
from fastrnn.base.arrays import Ints
from fastrnn.forest.forest import Forest
from fastrnn.forest.lemmas import NO_LEMMA, apply_rule
from fastrnn.training.annotation.lemmas import Example, learn_lemmas

# An analysis that is rarer than this, as a share of the words, does not become a class.
RAREST_ANALYSIS = 1e-5
# A universal tag agrees with a parser's tag if it has at least this share of that tag's words.
RAREST_TAG_PAIR = 0.002
# A tag with fewer words than this says too little to rule out any universal tag.
FEWEST_TAGGED = 100
# A treebank follows the guidelines if this share of its words have a tag that suits the relation.
OBEDIENT_SHARE = 0.95
CHUNK_TREES = 4096


def count_rows(trees: Forest, *columns: Any) -> dict[tuple[str, ...], int]:
    """How often each combination of names occurs in some columns."""
    shape = (len(trees.names),) * len(columns)
    distinct, counts = np.unique(np.ravel_multi_index(columns, shape), return_counts=True)
    rows = np.stack(np.unravel_index(distinct, shape), axis=1).tolist()
    named = (tuple(trees.names[name] for name in row) for row in rows)
    return dict(zip(named, counts.tolist(), strict=True))


def tag_pairs(trees: Forest, parser_tags: Sequence[str]) -> list[str]:
    """Each "TAG UPOS" that the treebank has often enough, among the tags that the parser has."""
    counts = count_rows(trees, trees.tags, trees.universal_tags)
    counts = {pair: n for pair, n in counts.items() if pair[0] in parser_tags and pair[1] != "_"}
    totals: Counter[str] = Counter()
    for (tag, _), count in counts.items():
        totals[tag] += count
    return sorted(
        f"{tag} {universal}"
        for (tag, universal), count in counts.items()
        if totals[tag] >= FEWEST_TAGGED and count >= RAREST_TAG_PAIR * totals[tag]
    )


def obeys_guidelines(trees: Forest) -> bool | None:
    """Whether nearly all universal tags suit their relations, or None if there are no such tags."""
    counts = count_rows(trees, trees.relations, trees.universal_tags)
    counts = {pair: count for pair, count in counts.items() if pair[1] != NO_VALUE}
    suited = sum(n for (relation, tag), n in counts.items() if permits(type_of(relation), tag))
    return suited >= OBEDIENT_SHARE * sum(counts.values()) if counts else None


class GoldMorphology:
    """The analyses and lemmas of a treebank's words.

    A sentence with neither a lemma nor a feature is taken to be unannotated, and is left out.
    """

    def __init__(self, trees: Forest) -> None:
        assert trees.lemma_rules is not None and trees.features is not None
        self.trees = trees
        self._has_lemma = trees.named(NO_LEMMA.__ne__)[trees.lemma_rules]
        has_value = self._has_lemma | trees.named(NO_VALUE.__ne__)[trees.features]
        sentences = trees.token_trees()
        known = np.bincount(sentences, has_value, len(trees))[sentences] > 0
        known &= trees.named(NO_VALUE.__ne__)[trees.universal_tags]

        is_copula = self._with_relation("cop")
        is_listed = is_copula | trees.named("AUX".__eq__)[trees.universal_tags]
        listed = np.flatnonzero(is_listed & self._has_lemma)
        lemmas = {"": 0, NO_VALUE: 1}
        lemma_ids = self._with_relation("goeswith").astype(np.int64)
        lemma_ids[listed] = [
            lemmas.setdefault("_".join(lemma.split()), len(lemmas))
            for _, lemma in self._words_and_lemmas(listed)
        ]
        spelled = list(lemmas)
        self.copulas = sorted({spelled[x] for x in np.unique(lemma_ids[is_copula])} - {""})

        shape = len(trees.names), len(trees.names), len(lemmas)
        columns = np.stack([np.asarray(trees.universal_tags), trees.features, lemma_ids])
        codes = np.asarray(np.ravel_multi_index(tuple(columns), shape))
        distinct, ids, counts = np.unique(codes[known], return_inverse=True, return_counts=True)
        self._distinct = [
            str(Analysis(trees.names[tag], trees.names[features], spelled[lemma]))
            for tag, features, lemma in zip(*np.unravel_index(distinct, shape), strict=True)
        ]
        self._ids = np.full(len(known), -1, np.int32)
        self._ids[known] = ids
        is_frequent = counts >= RAREST_ANALYSIS * len(ids)
        self.analyses = sorted(np.array(self._distinct, object)[is_frequent])

    def _with_relation(self, wanted: str) -> NDArray[np.bool_]:
        return self.trees.named(lambda name: type_of(name) == wanted)[self.trees.relations]

    def _words_and_lemmas(self, tokens: NDArray[np.intp]) -> Iterator[tuple[str, str]]:
        trees = self.trees
        assert trees.lemma_rules is not None
        rules = trees.lemma_rules[tokens].tolist()
        for (start, end), rule in zip(trees.offsets[tokens].tolist(), rules, strict=True):
            word = trees.text[start:end]
            yield word, apply_rule(trees.names[rule], word)

    def classes(self, analyses: Sequence[str]) -> Ints:
        """The index of each word's analysis among these, or -1."""
        numbers = {analysis: number for number, analysis in enumerate(analyses)}
        return np.array([*(numbers.get(x, -1) for x in self._distinct), -1], np.int32)[self._ids]

    def lemma_table(self, tags: Ints, classes: Ints, start: Mapping[int, str]) -> dict[int, str]:
        """The table `start` with this treebank's lemmas, given each word's tag and class."""
        trees = self.trees
        examples: Counter[Example] = Counter()
        for first in range(0, len(trees), CHUNK_TREES):
            last = min(first + CHUNK_TREES, len(trees))
            tokens = slice(*trees.token_bounds[[first, last]])
            linked = LinkedTrees(trees, first, last, np.zeros(len(trees.names), np.int32), 1)
            keys = Spellings(linked).lemma_keys(tags[tokens], classes[tokens])
            usable = np.flatnonzero(self._has_lemma[tokens] & (classes[tokens] >= 0))
            pairs = self._words_and_lemmas(tokens.start + usable)
            rows = zip(pairs, keys[usable].tolist(), strict=True)
            examples.update(Example(*pair, tuple(row)) for pair, row in rows)
        return learn_lemmas(examples, start)
