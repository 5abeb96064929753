from fastrnn.base.arrays import Floats, Ints
from fastrnn.nn._products import Matrix
from fastrnn.ssn._ssn_rules import TransitionSystem

class BeamSearch:
    def __init__(
        self,
        rules: TransitionSystem,
        recurrent: Matrix,
        output: Matrix,
        words: list[Matrix],
        table: Floats,
        ahead: Floats | None,
        tags: Ints,
        options: Ints,
        beam: int,
    ) -> None: ...
    def __call__(self, start: int, end: int, count: int) -> list[tuple[float, list[int]]]: ...
