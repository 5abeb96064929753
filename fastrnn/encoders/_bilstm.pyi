from collections.abc import Sequence

from fastrnn.encoders._lookup import CompiledLexicalEncoder, WordWeights
from fastrnn.nn._products import Matrix

class CompiledBiLstm(CompiledLexicalEncoder):
    def __init__(
        self,
        words: WordWeights,
        inputs: Sequence[Sequence[Matrix]],
        recurrent: Sequence[Sequence[Matrix]],
        leaf: Matrix,
        lstm_width: int,
    ) -> None: ...
