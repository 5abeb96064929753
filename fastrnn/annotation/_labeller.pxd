# What the guidelines and the morphology layer need to know of a relation.
cpdef enum Role:
    FIXED = 1
    GOESWITH = 2
    SUBJECT = 4
    OBJECT = 8
    PUNCTUATION = 16
    OBLIQUE = 32
    FOLLOWS_HEAD = 64
    NOMINAL = 128  # a noun with this relation is no predicate, unless a dependent SHOWS_CLAUSE
    SHOWS_CLAUSE = 256
    AUXILIARY = 512
    CONJUNCT = 1024
    MARKER = 2048


cdef enum:
    EXPRESSION = FIXED | GOESWITH
