from fastrnn.base.arrays import Floats
from fastrnn.encoders._lookup import CompiledLexicalEncoder, WordWeights

class CompiledWindow(CompiledLexicalEncoder):
    def __init__(self, words: WordWeights, edges: Floats) -> None: ...
