from fastrnn.base.arrays import Ints
from fastrnn.forest.forest import Forest

def write_sentences(
    forest: Forest, names: bytes, name_bounds: Ints, ids: bytes, id_bounds: Ints
) -> bytes: ...
