import re

from fastrnn.base.arrays import Ints

COMMENTS: tuple[str, ...]
OPENS_SENTENCE: re.Pattern[str]

def find_blocks(text: str) -> tuple[Ints, list[int], int, list[tuple[int, int]]]: ...
