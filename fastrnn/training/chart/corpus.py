"""Training trees as flat arrays, from which the chart model's batches are cut."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.chart.model import Chain, ChartModel
from fastrnn.encoders.interface import Encoder, Words
from fastrnn.forest.binarize import binary_spans
from fastrnn.forest.forest import Forest
from fastrnn.text.request import from_words
from fastrnn.text.spelling import plain_form
from fastrnn.training.chart.batch import TrainingBatch, linked_nodes
from fastrnn.training.learner import Indices

# Binarizing takes ten times the memory of its result, so it is done for so many trees at a time.
BINARIZED_TOGETHER = 8192


class Case(IntEnum):
    """The ways in which a word can be shown."""

    AS_WRITTEN = 0
    CAPITALS = 1
    LOWER = 2
    TITLE = 3

    def apply(self, word: str) -> str:
        """The word in this case."""
        return (word, word.upper(), word.lower(), word[0].upper() + word[1:])[self]


class Corpus:
    """Some binarized trees with their words, tags and chains numbered, in 24 bytes a token."""

    def __init__(self, forest: Forest) -> None:
        self.lengths = forest.lengths
        self.bounds, self.node_bounds = bounds_of(self.lengths), bounds_of(2 * self.lengths - 1)
        self.word_ids, self.words = forest.word_ids()
        self.word_counts = np.bincount(self.word_ids)
        is_tag = np.bincount(forest.tags, minlength=len(forest.names)) > 0
        self.tag_ids = bounds_of(is_tag)[forest.tags]
        self.tags = [forest.names[tag] for tag in np.flatnonzero(is_tag).tolist()]

        # A row for each node, in preorder. A sentence has at most 400 words.
        self.starts, self.ends = np.empty((2, self.node_bounds[-1]), np.int16)
        self.chain_ids = np.empty(self.node_bounds[-1], np.int32)
        self.chain_counts: Counter[Chain] = Counter()
        ids: dict[Chain, int] = {}
        for first in range(0, len(forest), BINARIZED_TOGETHER):
            last = min(first + BINARIZED_TOGETHER, len(forest))
            spans = binary_spans(forest.take(np.arange(first, last)))
            rows = slice(self.node_bounds[first], self.node_bounds[last])
            self.starts[rows], self.ends[rows] = spans.starts, spans.ends
            own_ids = np.array([ids.setdefault(chain, len(ids)) for chain in spans.chains])
            self.chain_ids[rows] = own_ids[spans.chain_ids]
            counts = np.bincount(spans.chain_ids).tolist()
            self.chain_counts.update(dict(zip(spans.chains, counts, strict=True)))
        self.chains = list(ids)


def word_features(words: Sequence[str], encoder: Encoder) -> Ints:
    """What an encoder reads of each word: shape (words, features)."""
    tokens = from_words([words])
    return encoder.features(tokens.text, tokens.offsets)


class Examples:
    """A corpus in one model's numbers. A chain that the model lacks counts as its last label."""

    def __init__(self, corpus: Corpus, model: ChartModel) -> None:
        self.corpus, self.inventory, self.encoder = corpus, model.inventory, model.encoder
        tags, chains = model.inventory.tag_ids, model.inventory.chain_ids
        self.tags = np.array([tags.get(tag, 0) for tag in corpus.tags], np.int32)
        self.chains = np.array(
            [chains.get(chain, chains.get(chain[-1:], 0)) for chain in corpus.chains], np.int32
        )
        plain = [plain_form(word) or word for word in corpus.words]
        spellings = {case: list(map(case.apply, plain)) for case in Case}
        spellings[Case.AS_WRITTEN] = corpus.words
        # Shape (cases, distinct words, features).
        self.features = np.stack([word_features(spellings[case], self.encoder) for case in Case])
        # How often each row of the lexicon is used.
        self.row_counts = np.bincount(
            self.features[Case.AS_WRITTEN, :, 0], corpus.word_counts, 1 + len(model.words)
        )

    def batch(self, sentences: Indices) -> TrainingBatch:
        """These sentences, which come longest first, as they are written."""
        corpus, lengths = self.corpus, self.corpus.lengths[sentences]
        tokens = runs(corpus.bounds[sentences], lengths)
        rows = runs(corpus.node_bounds[sentences], 2 * lengths - 1)
        word_ids = corpus.word_ids[tokens]
        return TrainingBatch(
            Words(bounds_of(lengths), self.features[Case.AS_WRITTEN, word_ids]),
            word_ids,
            self.tags[corpus.tag_ids[tokens]],
            linked_nodes(corpus.starts[rows], corpus.ends[rows], lengths),
            self.chains[corpus.chain_ids[rows]],
        )
