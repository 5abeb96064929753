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
from fastrnn.annotation.shapes import ROOT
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
        self._names, self._vocabularies = names, model.vocabularies
        self._functions, self._dependencies = None, None
        if functions:
            if not model.settings.get("function_width"):
                raise missing_layer(model.source, "functions")
            self._functions = FunctionLayer(model)
        if dependencies:
            if not model.settings.get("dependency_width"):
                raise missing_layer(model.source, "dependencies")
            root = model.strings("relations").index(ROOT)
            self._dependencies = DependencyLayer(model.tensors, root)

    def __call__(self, forest: Forest, vectors: TokenStates, sentence_bounds: Ints) -> Forest:
        """The annotated forest. `sentence_bounds` divide `vectors` into the parsed sentences."""
        bounds, symbols = forest.token_bounds, symbols_of(forest, self._names)
        rows = None
        if forest.owners is not None:
            rows = runs(sentence_bounds[forest.owners], forest.lengths)
        classes = np.zeros(len(forest.labels), np.int32)
        analyses = np.empty((3, len(forest.tags)), np.int32)
        cuts = np.flatnonzero(np.diff(bounds[:-1] // BLOCK_TOKENS)) + 1
        for first, last in pairwise([0, *cuts.tolist(), len(forest)]):
            tokens = slice(bounds[first], bounds[last])
            if tokens.start == tokens.stop:
                continue
            linked = LinkedTrees(forest, first, last, *symbols)
            states = vectors._replace(rows=vectors.rows[tokens if rows is None else rows[tokens]])
            if self._functions:
                phrases = slice(forest.phrase_bounds[first], forest.phrase_bounds[last])
                classes[phrases] = self._functions(states, linked)
            if self._dependencies:
                analyses[:, tokens] = self._dependencies(states, linked)
                analyses[0, tokens] += tokens.start
        return self._with_columns(forest, classes, analyses)

    def _with_columns(self, forest: Forest, classes: Ints, analyses: Ints) -> Forest:
        """`analyses` holds the three rows of `Dependencies`, with heads counted in the forest."""
        names = list(forest.names)

        def numbered(vocabulary: str) -> list[int]:
            wanted = self._vocabularies[vocabulary]
            names.extend(sorted(set(wanted).difference(names)))
            numbers = {name: number for number, name in enumerate(names)}
            return [numbers[name] for name in wanted]

        columns: dict[str, Any] = {}
        if self._functions:
            columns["functions"] = np.array([-1, *numbered("functions")], np.int32)[classes]
        if self._dependencies:
            heads, firsts = analyses[0], np.repeat(forest.token_bounds[:-1], forest.lengths)
            columns["heads"] = np.where(heads == np.arange(len(heads)), -1, heads - firsts)
            for name, values in zip(("relations", "universal_tags"), analyses[1:], strict=True):
                columns[name] = np.array(numbered(name), np.int32)[values]
        return replace(forest, names=names, **columns)
