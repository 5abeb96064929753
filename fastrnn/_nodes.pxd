# Binary trees are rows of nodes in preorder, words included: 2n - 1 rows for n words. A node's left
# child is the next row. START and END count from the sentence's first word. UP is how many rows
# back the parent lies, and 0 for a root.
cdef enum:
    START = 0
    END = 1
    UP = 2
    SENTENCE = 3
    COLUMNS = 4
