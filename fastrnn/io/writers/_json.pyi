from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints
from fastrnn.forest._columns import Columns

class Records:
    def __init__(self, forest: Columns, with_roots: bool = False) -> None: ...
    def add_places(
        self,
        ids: Sequence[str],
        numeric: bytes,
        documents: NDArray[np.intp],
        sentences: NDArray[np.intp],
    ) -> None: ...
    def add_nbest(self, bounds: Ints) -> None: ...
    def select(self, phrases: NDArray[np.bool_], words: NDArray[np.bool_]) -> None: ...
    def lines(self) -> bytes: ...
