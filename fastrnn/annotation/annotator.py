"""Adds function tags and dependencies to the trees of any search, and changes nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.dependencies import DependencyLayer
from fastrnn.annotation.functions import FunctionLayer
from fastrnn.base.arrays import Ints, runs
from fastrnn.encoders.interface import TokenStates
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model

# Tokens that go through a layer together: few enough for their vectors to stay in the cache.
BLOCK_TOKENS = 1024


def symbols_of(forest: Forest, names: Sequence[str]) -> tuple[Ints, int]:
    """The symbol of each of a forest's names, and the number of symbols.

    `names` are a model's tags and labels. Symbol 0 stands for no node, and 1 for an unknown name.
    """
    symbols = {name: symbol for symbol, name in enumerate(names, 2)}
    return np.array([symbols.get(name, 1) for name in forest.names], np.int32), len(names) + 2


def missing_layer(source: str, recipe: str) -> InputError:
    """The error for a model that lacks what the recipe "functions" or "dependencies" trains."""
    what, data = ("function tags", "TREEBANK") if recipe == "functions" else (recipe, "CONLLU")
    return InputError(
        f"{source} has no layer for {what}; add one with "
        f"`fastrnn train {data} --recipe {recipe} --from {source}`"
    )


class Annotator:
    """The layers of a checked chart model whose tags and labels are `names`. It is thread-safe."""

    def __init__(
        self, model: Model, names: Sequence[str], *, functions: bool, dependencies: bool
    ) -> None:
        self._names = names
        self._vocabularies: dict[str, list[str]] = {}
        self._functions, self._dependencies = None, None
        if functions:
            if not model.settings.get("function_width"):
                raise missing_layer(model.source, "functions")
            self._functions = FunctionLayer(model)
            self._vocabularies["functions"] = ["", *model.strings("functions")]
        if dependencies:
            if not model.settings.get("dependency_width"):
                raise missing_layer(model.source, "dependencies")
            self._dependencies = DependencyLayer(model, names)
            self._vocabularies |= self._dependencies.vocabularies

    def __call__(self, forest: Forest, vectors: TokenStates, sentence_bounds: Ints) -> Forest:
        """The annotated forest. `sentence_bounds` divide `vectors` into the parsed sentences."""
        bounds, symbols = forest.token_bounds, symbols_of(forest, self._names)
        rows = None
        if forest.owners is not None:
            rows = runs(sentence_bounds[forest.owners], forest.lengths)
        columns = {name: np.empty(len(forest.tags), np.int32) for name in self._vocabularies}
        if self._functions:
            columns["functions"] = np.zeros(len(forest.labels), np.int32)
        if self._dependencies:
            columns["heads"] = np.empty(len(forest.tags), np.int32)
        cuts = np.flatnonzero(np.diff(bounds[:-1] // BLOCK_TOKENS)) + 1
        for first, last in pairwise([0, *cuts.tolist(), len(forest)]):
            tokens = slice(bounds[first], bounds[last])
            if tokens.start == tokens.stop:
                continue
            linked = LinkedTrees(forest, first, last, *symbols)
            states = vectors._replace(rows=vectors.rows[tokens if rows is None else rows[tokens]])
            if self._functions:
                phrases = slice(forest.phrase_bounds[first], forest.phrase_bounds[last])
                columns["functions"][phrases] = self._functions(states, linked)
            if self._dependencies:
                for name, values in self._dependencies(states, linked).items():
                    if name in columns:
                        columns[name][tokens] = values
                columns["heads"][tokens] += tokens.start
        return self._with_columns(forest, columns)

    def _with_columns(self, forest: Forest, columns: dict[str, Any]) -> Forest:
        """The forest with the layers' results. It gains only the names that are used."""
        names = list(forest.names)
        numbers = {name: number for number, name in enumerate(names)} | {"": -1}
        for column, vocabulary in self._vocabularies.items():
            renumbered = np.empty(len(vocabulary), np.int32)
            for used in np.flatnonzero(np.bincount(columns[column])).tolist():
                if vocabulary[used] not in numbers:
                    numbers[vocabulary[used]] = len(names)
                    names.append(vocabulary[used])
                renumbered[used] = numbers[vocabulary[used]]
            columns[column] = renumbered[columns[column]]
        if self._dependencies:
            heads, firsts = columns["heads"], np.repeat(forest.token_bounds[:-1], forest.lengths)
            columns["heads"] = np.where(heads == np.arange(len(heads)), -1, heads - firsts)
        return replace(forest, names=names, **columns)
