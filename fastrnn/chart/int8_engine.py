"""The default engine: the whole forward pass in int8, in one compiled call."""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.chart._forward import State
from fastrnn.chart._labels import Labeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import ChartModel
from fastrnn.chart.packing import pack
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import TokenStates
from fastrnn.nn.packing import padded
from fastrnn.text.request import Request

# The number of tokens that go through the network together.
GROUP_TOKENS = 384


class Int8Engine:
    """A chart model, packed for this CPU. It is thread-safe."""

    def __init__(self, model: ChartModel, search: Search) -> None:
        self.search = search
        self._weights, self._new_encoder = pack(model, search.rbm), model.encoder.compile()
        # A call takes a state and puts it back. Both steps are atomic, so no lock outlives a fork.
        self.idle_states: list[State] = []

    def run(
        self,
        request: Request,
        hints: Ints | None,
        results: Results,
        labeller: Labeller | None,
        trees: int,
        keep_states: bool = False,
    ) -> TokenStates | None:
        """Write each token's tag to `results`, and give `labeller` each segment's binary trees."""
        try:
            state = self.idle_states.pop()
        except IndexError:
            state = State(self._weights, self._new_encoder(), GROUP_TOKENS)
        beam, encoder, rows = max(self.search.beam, trees), state.encoder, None
        if keep_states:
            rows = np.empty((len(request.tokens.offsets), padded(encoder.state_width)), np.uint8)
        floor = self.search.floor(beam)
        state.parse(request.tokens, hints, results, labeller, beam, trees, floor, rows)
        # After an error the state is dropped, since a word may be in its cache without its row.
        self.idle_states.append(state)
        return None if rows is None else TokenStates(rows, encoder.state_unit, encoder.state_width)
