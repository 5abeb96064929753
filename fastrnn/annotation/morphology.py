"""The morphology layer: features and lemmas, predicted once the dependency tree is known.

A hidden layer reads a word's state and rows for its spelling and its dependents, and chooses
among the combinations of a universal tag and features that the treebank has. The lemma rule is
then looked up, under the whole word or under its longest known ending.
"""

from __future__ import annotations

import re

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._classifier import aligned_copy, classify
from fastrnn.annotation._labeller import Role
from fastrnn.annotation._morphology import KeyTable, Spellings
from fastrnn.annotation.guidelines import (
    EXPRESSIONS,
    NO_VALUE,
    Analysis,
    is_universal,
    permitted_analyses,
    roles_of,
)
from fastrnn.annotation.shapes import MORPHOLOGY_ROWS
from fastrnn.base.arrays import Floats, Ints
from fastrnn.encoders.interface import TokenStates
from fastrnn.forest.lemmas import UNCHANGED
from fastrnn.modelfile import Model
from fastrnn.nn._products import Matrix

# Subtracted from the score of a class that is ruled out.
PENALTY = 1e4
_ANALYSIS = re.compile(r"[^\s\ud800-\udfff]+( [^\s\ud800-\udfff]+){1,2}")
_LEMMA_ENTRY = re.compile(r"([0-9a-f]{14}) ((?:[kl]:[0-9]{1,4}:|=(?=.))[^\s\ud800-\udfff]*)")


def penalties(permitted: NDArray[np.bool_]) -> Floats:
    """What to add to the scores of classes so that a permitted one wins."""
    return np.where(permitted, np.float32(0), np.float32(-PENALTY))


def analyses_of(model: Model) -> list[Analysis]:
    """The classes of the morphology layer."""
    entries = model.strings("analyses")
    if not entries or not all(map(_ANALYSIS.fullmatch, entries)):
        raise model.refuse("an analysis is not a universal tag, features and any lemma")
    return [Analysis(*entry.split()) for entry in entries]


def lemma_table_of(model: Model) -> dict[int, str]:
    """The lemma rule for each key of `Spellings.lemma_keys` that has one."""
    matches = list(map(_LEMMA_ENTRY.fullmatch, model.strings("lemmas")))
    if not all(matches):
        raise model.refuse("an entry of its lemma table is not a key and a rule")
    return {int(match[1], 16): match[2] for match in matches if match}


def lemma_entries(table: dict[int, str]) -> list[str]:
    """The inverse of `lemma_table_of`. A rule with white space is left out."""
    entries = (f"{key:014x} {rule}" for key, rule in sorted(table.items()))
    return list(filter(_LEMMA_ENTRY.fullmatch, entries))


class MorphologyLayer:
    """The layer in int8. It is thread-safe.

    `features` and `lemma_rules` list the strings that its results index. Each is empty if the
    treebank had none. `permitted_tags` has the shape (relations, len(EXPRESSIONS), tags).
    """

    def __init__(self, model: Model, *, guidelines: bool) -> None:
        tensors, analyses = model.tensors, analyses_of(model)
        relations, tags = model.strings("relations"), model.strings("universal_tags")
        quantized, scales = model.int8_table(MORPHOLOGY_ROWS)
        self._rows, self._roles = (aligned_copy(quantized), scales), roles_of(relations)
        self._hidden, self._analysis = (
            Matrix(tensors[f"morphology.{name}"], tensors[f"morphology.{name}.bias"], "int8")
            for name in ("hidden", "analysis")
        )

        of_tag = np.array(tags)[:, None] == np.array([analysis.tag for analysis in analyses])
        permitted = np.ones((len(relations), len(EXPRESSIONS), len(analyses)), bool)
        if guidelines:
            if not is_universal(relations, tags):
                raise model.refuse("`guidelines` needs universal relations and tags")
            permitted = permitted_analyses(relations, analyses, model.strings("copulas"))
        by_tag = np.stack([permitted[..., own].any(axis=2) for own in of_tag], axis=2)
        self.permitted_tags = np.ascontiguousarray(by_tag)
        self._tags = len(tags)
        masks = penalties(permitted)
        # A fixed expression should have ExtPos, but need not if its tag never has that feature.
        lacks_extpos = np.array(["ExtPos=" not in analysis.features for analysis in analyses])
        masks[:, Role.FIXED] -= guidelines * PENALTY / 10 * lacks_extpos
        self._masks = np.concatenate([penalties(of_tag), masks.reshape(-1, len(analyses))])

        features = [analysis.features for analysis in analyses]
        self.features = features if set(features) != {NO_VALUE} else []
        table = lemma_table_of(model)
        given = [f"={analysis.lemma}" for analysis in analyses if analysis.lemma]
        rules = {x: n for n, x in enumerate(dict.fromkeys([UNCHANGED, *table.values(), *given]))}
        self.lemma_rules = list(rules) if table else []
        self._lemmas = KeyTable({key: rules[rule] for key, rule in table.items()})
        self._given_rules = np.array(
            [rules[f"={analysis.lemma}"] if analysis.lemma else -1 for analysis in analyses],
            np.int32,
        )

    def __call__(
        self, states: TokenStates, spellings: Spellings, heads: Ints, relations: Ints, tags: Ints
    ) -> tuple[Ints, Ints]:
        """Each word's index into `features`, and into `lemma_rules`."""
        rows, expressions = spellings.morphology_rows(heads, relations, tags, self._roles)
        mask_ids = np.stack([tags, self._tags + len(EXPRESSIONS) * relations + expressions], axis=1)
        analyses = classify(
            [(self._rows, rows)],
            self._analysis,
            first=self._hidden,
            states=states.rows,
            unit=states.unit,
            masks=(self._masks, mask_ids),
        )
        found = self._lemmas.first_found(spellings.lemma_keys(tags, analyses), 0)
        given = self._given_rules[analyses]
        return analyses, np.where(given < 0, found, given)
