"""The check that compiled code makes before it trusts the shapes of its arrays."""


cdef inline int check_shapes(bint fit) except -1:
    if not fit:
        raise ValueError("the arrays do not fit each other")
    return 0
