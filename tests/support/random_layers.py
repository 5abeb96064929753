"""Annotation layers with random weights, and plain twins of the hashes that they use."""

import numpy as np

from fastrnn.annotation.shapes import BUCKETS, layer_shapes
from fastrnn.modelfile import Model


def random_model(names, units, vocabularies, seed=0, **settings):
    """A model that has only the layers, for a parser with these names and this width of state."""
    widths = {"dependency_width": 5, "morphology_width": 3, "function_width": 7}
    model = Model("chart", widths | settings, {"functions": [], **vocabularies}, {})
    rng, shapes = np.random.default_rng(seed), layer_shapes(model, units, len(names))
    model.tensors = {name: rng.standard_normal(x, np.float32) / 2 for name, x in shapes.items()}
    return model


def bucket(*values):
    factors = 0x27D4EB2F, 0x9E3779B1, 0x85EBCA77, 0xC2B2AE3D, 0x165667B1
    key = sum(value * factor for value, factor in zip(values, factors, strict=False)) % 2**32
    return ((key ^ key >> 15) * 0x2C1B3C6D % 2**32 >> 16) % BUCKETS


def word_hash(word, letters=None):
    """The hash of a word, or of its last letters."""
    backwards = [letter.lower()[0] for letter in word.replace("’", "'")[::-1].ljust(5, "\0")]
    state = 2166136261
    for letter in backwards[:letters]:
        state = (state ^ ord(letter)) * 16777619 % 2**32
    return state
