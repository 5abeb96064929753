from fastrnn.base.arrays import Ints
from fastrnn.text.tokenizer import Tokens

class CompiledEncoder:
    state_width: int
    state_unit: float
    def __init__(self, leaf_width: int, state_width: int, state_unit: float) -> None: ...
    def begin(self, tokens: Tokens, hints: Ints | None, bounds: Ints) -> None: ...
