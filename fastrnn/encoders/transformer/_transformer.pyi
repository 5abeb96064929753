from collections.abc import Callable

from fastrnn.base.arrays import Floats, Ints
from fastrnn.encoders._compiled import CompiledEncoder
from fastrnn.text.tokenizer import Tokens

STATE_UNIT: float

def gelu(x: Floats) -> None: ...
def add_and_normalize(x: Floats, addend: Floats, norm: Floats, epsilon: float) -> None: ...
def attend(qkv: Floats, bounds: Ints, heads: int, out: Floats) -> None: ...

class CompiledTransformer(CompiledEncoder):
    def __init__(
        self,
        run: Callable[[Tokens, Ints | None, Ints], tuple[Floats, Floats]],
        leaf_width: int,
        state_width: int,
    ) -> None: ...
