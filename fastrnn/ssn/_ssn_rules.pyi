from fastrnn.base.arrays import Ints

DECISIONS: tuple[int, int, int, int, int]

class TransitionSystem:
    labels: int
    symbols: int
    conditional: bool
    def __init__(self, lowest: Ints, fused: Ints, conditional: bool) -> None: ...
    def derive(self, phrases: Ints, bounds: Ints, lengths: Ints) -> tuple[Ints, Ints]: ...
    def phrases(
        self, decisions: Ints, bounds: Ints, chain_bounds: Ints, chain_labels: Ints
    ) -> Ints: ...
    def merge(
        self, decisions: Ints, bounds: Ints, owners: Ints, sentences: Ints
    ) -> tuple[Ints, Ints, Ints, Ints, Ints, Ints, Ints, Ints]: ...
