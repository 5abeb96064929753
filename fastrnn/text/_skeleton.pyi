from collections.abc import Callable
from enum import IntEnum

from fastrnn.base.arrays import Ints

class Class(IntEnum):
    LETTER = 128
    MARK = 129
    JOINER = 130
    SYMBOL = 131
    FLAG_HALF = 132
    DASH = 133
    ELLIPSIS = 134
    DEGREE = 135
    WIDE_STOP = 136
    SIGN = 137
    BULLET = 138
    RAISED = 139
    CODE = 140

class CharacterMap:
    def __init__(self, classify: Callable[[str], int]) -> None: ...
    def __call__(self, text: str) -> bytes: ...

def total_length(skeleton: bytes, ranges: Ints) -> int: ...
def split_at_spaces(skeleton: bytes, ranges: Ints) -> tuple[Ints, Ints]: ...
