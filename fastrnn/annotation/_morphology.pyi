from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.base.arrays import Ints

ENDING_LENGTHS: tuple[int | None, ...]

class Spellings:
    def __init__(self, linked: LinkedTrees) -> None: ...
    def word_rows(self) -> Ints: ...
    def morphology_rows(
        self, heads: Ints, relations: Ints, tags: Ints, roles: Ints
    ) -> tuple[Ints, Ints]: ...
    def lemma_keys(self, tags: Ints, analyses: Ints) -> NDArray[np.uint64]: ...

class KeyTable:
    def __init__(self, entries: Mapping[int, int]) -> None: ...
    def first_found(self, keys: NDArray[np.uint64], default: int) -> Ints: ...
