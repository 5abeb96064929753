"""Reading bracketed treebanks."""
