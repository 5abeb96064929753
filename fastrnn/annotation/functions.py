"""The function layer: a hidden layer over three of a phrase's words and the labels around it."""

from __future__ import annotations

from fastrnn.annotation._classifier import aligned_copy, classify
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.shapes import SPELLINGS
from fastrnn.base.arrays import Ints
from fastrnn.encoders.interface import TokenStates
from fastrnn.modelfile import Model
from fastrnn.nn._products import Matrix


class FunctionLayer:
    """The layer in int8. A class is a whole set of tags, such as -LOC-PRD; class 0 is no tag."""

    def __init__(self, model: Model) -> None:
        tensors, (quantized, scales) = model.tensors, model.int8_table(SPELLINGS)
        self._spellings = aligned_copy(quantized), scales
        self._context = aligned_copy(tensors["function.context"])
        self._words = Matrix(tensors["function.words"], None, "int8")
        self._tags = Matrix(tensors["function.tags"], tensors["function.tags.bias"], "int8")

    def __call__(self, states: TokenStates, linked: LinkedTrees) -> Ints:
        """The class of each phrase, shape (phrases,). The root of a tree has no tag."""
        word_ids, spelling_ids = linked.phrase_words()
        words = self._words.of_bytes(states.rows, states.unit).reshape(-1, self._tags.inputs)
        contexts = self._context, linked.contexts(True)
        classes = classify(
            [(words, word_ids), (self._spellings, spelling_ids), contexts], self._tags
        )
        classes[word_ids[:, 0] < 0] = 0
        return classes
