from fastrnn.forest._columns import Columns

MAX_NODES: int
MAX_STEPS: int

def edit_distance(first: Columns, second: Columns) -> int: ...
def kernel_similarity(first: Columns, second: Columns, decay: float, words: bool) -> float: ...
