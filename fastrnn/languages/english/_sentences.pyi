from collections.abc import Callable

from fastrnn.base.arrays import Ints

def find(
    skeleton: bytes,
    start: int,
    scanned: int,
    ready: int,
    longest: int,
    judge: Callable[[bytes, int, int], int],
) -> tuple[Ints, int, int]: ...
