import numpy as np
from numpy.typing import ArrayLike, NDArray

from fastrnn.base.arrays import Floats, Ints
from fastrnn.text.tokenizer import Tokens

class Results:
    tags: Ints
    segment_bounds: ArrayLike
    def __init__(
        self, tokens: Tokens, segments: Ints, required: Ints | None, paired_marks: bool
    ) -> None: ...
    def columns(
        self, root: int, with_owners: bool, with_probabilities: bool
    ) -> tuple[Ints, Ints, NDArray[np.float64], Ints | None, Floats | None]: ...
