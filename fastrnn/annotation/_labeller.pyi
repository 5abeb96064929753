from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.base.arrays import Floats, Ints

class Role(IntEnum):
    FIXED = 1
    GOESWITH = 2
    SUBJECT = 4
    OBJECT = 8
    PUNCTUATION = 16
    OBLIQUE = 32
    FOLLOWS_HEAD = 64
    NOMINAL = 128
    SHOWS_CLAUSE = 256
    AUXILIARY = 512
    CONJUNCT = 1024
    MARKER = 2048

class Rules:
    def __init__(
        self,
        roles: Ints,
        dependent_bits: NDArray[np.uint64],
        permitted: NDArray[np.bool_],
        nominal_tags: NDArray[np.bool_],
        root: int,
    ) -> None: ...

class Labeller:
    def __init__(
        self,
        rules: Rules,
        linked: LinkedTrees,
        heads: Ints,
        is_punctuation: NDArray[np.bool_],
        relation_scores: Floats,
        tag_scores: Floats,
    ) -> None: ...
    def label(self, relations: Ints, tags: Ints) -> None: ...
