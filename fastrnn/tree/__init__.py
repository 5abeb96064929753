"""The public view of one tree."""

from fastrnn.tree.tree import Tree, _view, forest_of, make_tree, phrases_of, trees_of

# Trees that the first release pickled name `fastrnn.tree._view`.
__all__ = ["Tree", "_view", "forest_of", "make_tree", "phrases_of", "trees_of"]
