"""`distance` and `similarity`: comparing two `Tree`s."""

from numbers import Real

from fastrnn.errors import InputError
from fastrnn.syntax._similarity import edit_distance, kernel_similarity
from fastrnn.tree.tree import Tree, checked_columns


def distance(a: Tree, b: Tree) -> int:
    """The fewest nodes to insert, delete or relabel that turn one tree into the other.

    The nodes are phrases and tags, and words are left out. A tree may have up to 1,000 nodes.

    >>> owls = Tree.from_string("(NP (NNS owls))")
    >>> distance(owls, Tree.from_string("(NP (DT an) (NN owl))"))
    2
    """
    return edit_distance(checked_columns(a), checked_columns(b))


def similarity(a: Tree, b: Tree, *, decay: float = 0.4, words: bool = True) -> float:
    """The subset tree kernel of Collins and Duffy (2001), normalised to lie from 0 to 1.

    It counts the fragments that the trees share, and weighs one with n productions by
    `decay ** n`. With `words=False`, any two words count as the same, so that only the syntax is
    compared. A tree may have up to 1,000 phrases and words.

    >>> owls, bats = Tree.from_string("(NP (NNS owls))"), Tree.from_string("(NP (NNS bats))")
    >>> similarity(owls, bats, decay=1), similarity(owls, bats, words=False)
    (0.3333333333333333, 1.0)
    """
    if not (isinstance(decay, float | Real) and 0 < float(decay) <= 1):
        raise InputError(f"decay must be a number above 0 and up to 1, not {decay!r}")
    return kernel_similarity(checked_columns(a), checked_columns(b), decay, words)
