from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fastrnn.forest.forest import Forest

def write_sentences(
    forest: Forest, names: Sequence[str], touches_next: NDArray[np.bool_], joins_clitics: bool
) -> list[bytes]: ...
