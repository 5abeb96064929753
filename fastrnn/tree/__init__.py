"""The public view of one tree."""

from fastrnn.tree.tree import Tree, _view, forest_of, make_tree, phrases_of, trees_of

# Pickles of version 1 name `fastrnn.tree._view`.
__all__ = ["Tree", "_view", "forest_of", "make_tree", "phrases_of", "trees_of"]
