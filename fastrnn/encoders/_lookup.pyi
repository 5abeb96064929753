import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats
from fastrnn.encoders._compiled import CompiledEncoder
from fastrnn.nn._products import Matrix
from fastrnn.text._words import Lexicon

class Table:
    def __init__(self, values: NDArray[np.int8], scales: Floats) -> None: ...

class WordWeights:
    def __init__(
        self,
        lexicon: Lexicon,
        words: Table,
        affixes: Table | None,
        hints: Table,
        first: Matrix,
        cache_bytes: int,
    ) -> None: ...

class WordCache:
    misses: int
    def __init__(self, weights: WordWeights) -> None: ...

class CompiledLexicalEncoder(CompiledEncoder):
    cache: WordCache
