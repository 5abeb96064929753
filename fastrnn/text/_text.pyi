from collections.abc import Callable
from types import ModuleType

import numpy as np
from numpy.typing import NDArray

class Scanner:
    def __init__(
        self, roles: dict[bytes, int], stand_in: Callable[[str], int], language: ModuleType | None
    ) -> None: ...
    def skeleton(self, text: str) -> bytes: ...
    def scan(
        self, text: bytes, ranges: NDArray[np.int32], spaces_only: bool
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]: ...
