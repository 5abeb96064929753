import numpy as np
from numpy.typing import NDArray

from fastrnn._cky import Chart
from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart._labels import Labeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import Architecture
from fastrnn.encoders._compiled import CompiledEncoder
from fastrnn.nn._products import Matrix
from fastrnn.text.tokenizer import Tokens

STAGE_NAMES: tuple[str, ...]

class Weights:
    def __init__(
        self,
        architecture: Architecture,
        *,
        scorer: Scorer,
        tag: Matrix,
        keys: Matrix | None,
        chain: Matrix,
        key_edges: Floats | None,
        context_edges: Floats,
    ) -> None: ...

class State:
    encoder: CompiledEncoder
    chart: Chart
    seconds: list[float]
    context_parts: int
    def __init__(self, weights: Weights, encoder: CompiledEncoder, group_tokens: int) -> None: ...
    def parse(
        self,
        tokens: Tokens,
        hints: Ints | None,
        results: Results,
        labeller: Labeller | None,
        beam: int,
        trees: int,
        floor: float,
        states: NDArray[np.uint8] | None = None,
    ) -> None: ...
