"""The dependency layer: heads, relations and universal tags, from the encoder and the tree.

Arcs are scored as in Dozat and Manning (2017), by the product of a vector for the dependent and
one for the head. Features of the phrase-structure tree are added to that score, to the hidden
layer and to the input of the relation classifier.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._arcs import ArcInputs, ArcScorer, branch_scores
from fastrnn.annotation._classifier import aligned, aligned_copy, classify
from fastrnn.annotation._labeller import Labeller, Rules
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation._morphology import Spellings
from fastrnn.annotation.guidelines import NOMINAL_TAGS, dependent_bits, roles_of
from fastrnn.annotation.morphology import MorphologyLayer, penalties
from fastrnn.annotation.shapes import ROOT, WORD_ROWS, LayerSettings
from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.encoders.interface import TokenStates
from fastrnn.modelfile import Model
from fastrnn.nn._products import Matrix
from fastrnn.text.request import LONGEST_SENTENCE


class Dependencies(NamedTuple):
    """Each has shape (words,). Heads index the same words, and a root is its own head."""

    heads: Ints
    relations: Ints
    universal_tags: Ints


def arc_scorer(tensors: Tensors, parts: Floats, linked: LinkedTrees) -> tuple[ArcScorer, Ints]:
    """The scorer of arcs, and the rows of `dependency.branches` that it used."""
    ids = linked.branches()
    branches = branch_scores(tensors["dependency.branches"], ids)
    distance, root, siblings = (
        tensors[f"dependency.{name}"] for name in ("distance", "root", "siblings")
    )
    return ArcScorer(
        linked, LONGEST_SENTENCE, ArcInputs(parts, distance, root, siblings, branches)
    ), ids


def pair_ids(heads: Ints) -> Ints:
    """The two vectors from which each relation is classified, shape (words, 2).

    A word has four vectors. These are its own third and its head's fourth, or -1 for a root.
    """
    words = np.arange(len(heads), dtype=np.int32)
    return np.stack([4 * words + 2, np.where(heads == words, -1, 4 * heads + 3)], axis=1)


def agreeing_tags(model: Model, names: Sequence[str]) -> NDArray[np.bool_]:
    """Which universal tags go with each symbol, shape (symbols, universal tags).

    The treebank shows that for the parser's tags that it also uses. Any other symbol takes all.
    """
    pairs, tags = set(model.strings("tag_pairs")), model.strings("universal_tags")
    agrees = np.array([[f"{name} {tag}" in pairs for tag in tags] for name in ["", "", *names]])
    return np.asarray(agrees | ~agrees.any(axis=1, keepdims=True))


class DependencyLayer:
    """The layer in int8, for a parser whose tags and labels are `names`. It is thread-safe.

    `vocabularies` has the strings that each of its columns indexes.
    """

    def __init__(self, model: Model, names: Sequence[str]) -> None:
        settings, tensors = model.settings_as(LayerSettings()), model.tensors
        relations, tags = model.strings("relations"), model.strings("universal_tags")
        self._tensors = tensors
        self._context = aligned_copy(tensors["dependency.context"])
        self._joints = aligned_copy(tensors["dependency.joints"])
        self._hidden, self._parts, self._tag, self._relation = (
            Matrix(tensors[f"dependency.{name}"], tensors[f"dependency.{name}.bias"], "int8")
            for name in ("hidden", "parts", "tag", "relation")
        )
        is_root = np.array(relations) == ROOT
        self._relation_masks = penalties(np.stack([~is_root, is_root]))
        self._tag_masks = np.zeros((len(names) + 2, len(tags)), np.float32)
        self.vocabularies = {"relations": relations, "universal_tags": tags}
        self._morphology, self._rules = None, None
        if settings.morphology_width:
            quantized, scales = model.int8_table(WORD_ROWS)
            self._word_rows = aligned_copy(quantized), scales
            self._tag_masks = penalties(agreeing_tags(model, names))
            self._morphology = layer = MorphologyLayer(model, guidelines=settings.guidelines)
            learned = {"features": layer.features, "lemma_rules": layer.lemma_rules}
            self.vocabularies |= {name: strings for name, strings in learned.items() if strings}
            if settings.guidelines:
                tables = roles_of(relations), dependent_bits(relations), layer.permitted_tags
                self._rules = Rules(*tables, np.isin(tags, NOMINAL_TAGS), relations.index(ROOT))
        self._is_punctuation = np.array(tags) == "PUNCT"

    def __call__(self, states: TokenStates, linked: LinkedTrees) -> dict[str, Ints]:
        """The columns of `Dependencies`, and any features and lemma rules."""
        if self._morphology is None:
            return self._parse(states, linked, [])._asdict()
        spellings = Spellings(linked)
        found = self._parse(states, linked, [(self._word_rows, spellings.word_rows())])
        features, lemma_rules = self._morphology(states, spellings, *found)
        return found._asdict() | {"features": features, "lemma_rules": lemma_rules}

    def _parse(self, states: TokenStates, linked: LinkedTrees, lookups: list[Any]) -> Dependencies:
        contexts, parts = linked.contexts(False), aligned(linked.words, self._parts.outputs)
        tag_scores = aligned(linked.words, self._tag.outputs)
        tags = classify(
            [(self._context, contexts), *lookups],
            self._tag,
            first=self._hidden,
            states=states.rows,
            unit=states.unit,
            second=self._parts,
            out=parts,
            masks=(self._tag_masks, contexts[:, :1].copy()),
            scores_out=tag_scores,
        )
        marks = self._is_punctuation[tags]
        scorer, _ = arc_scorer(self._tensors, parts, linked)
        heads = scorer.best_heads(marks if self._rules else None)
        pairs, scores = pair_ids(heads), aligned(linked.words, self._relation.outputs)
        relations = classify(
            [(parts.reshape(4 * len(parts), -1), pairs), (self._joints, linked.joints(heads))],
            self._relation,
            masks=(self._relation_masks, (pairs[:, 1:] < 0).astype(np.int32)),
            scores_out=scores,
        )
        if self._rules:
            Labeller(self._rules, linked, heads, marks, scores, tag_scores).label(relations, tags)
        return Dependencies(heads, relations, tags)
