import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.base.arrays import Floats, Ints

class ArcInputs:
    def __init__(
        self, parts: Floats, distance: Floats, root: Floats, siblings: Floats, branches: Floats
    ) -> None: ...

class ArcScorer:
    def __init__(self, linked: LinkedTrees, longest: int, arrays: ArcInputs) -> None: ...
    def best_heads(self, is_punctuation: NDArray[np.bool_] | None = None) -> Ints: ...
    def loss(self, heads: Ints, gradients: ArcInputs) -> float: ...

def branch_scores(table: Floats, ids: Ints) -> Floats: ...
