"""Reading documents and treebanks, and writing results."""
