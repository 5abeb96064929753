"""The function layer: a hidden layer over three of a phrase's words and the labels around it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._outline import Outline
from fastrnn.annotation._tiles import aligned, aligned_copy, classify, project
from fastrnn.annotation.shapes import PHRASE_WORDS, SPELLINGS
from fastrnn.base.arrays import Ints
from fastrnn.modelfile import Model
from fastrnn.nn._products import Matrix


class FunctionLayer:
    """The layer in int8. A class is a whole set of tags, such as -LOC-PRD; class 0 is no tag."""

    def __init__(self, model: Model) -> None:
        tensors, (whole, scales) = model.tensors, model.int8_table(SPELLINGS)
        self._spellings = aligned_copy(whole), scales
        self._context = aligned_copy(tensors["function.context"])
        self._roles = [
            Matrix(weights, None, "int8")
            for weights in np.hsplit(tensors["function.words"], PHRASE_WORDS)
        ]
        self._tags = Matrix(tensors["function.tags"], tensors["function.tags.bias"], "int8")

    def __call__(self, states: NDArray[np.uint8], unit: float, outline: Outline) -> Ints:
        """The class of each phrase, from rows of `TokenStates`. A tree's root has no tag."""
        word_ids, spelling_ids = outline.phrase_words()
        words = aligned(PHRASE_WORDS * len(states), self._tags.inputs)
        project(self._roles, states, unit, word_ids, words)
        contexts = self._context, outline.contexts(True)
        classes = classify(
            [(words, word_ids), (self._spellings, spelling_ids), contexts], self._tags
        )
        classes[word_ids[:, 0] < 0] = 0
        return classes
