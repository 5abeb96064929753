from fastrnn.forest._columns cimport Columns, Letters
from fastrnn.forest._output cimport Output


# What becomes of control characters and halves of surrogate pairs. VERBATIM keeps them, and
# PRINTABLE writes U+FFFD. IN_JSON does that too, and escapes what a JSON string cannot hold.
cdef enum:
    VERBATIM, PRINTABLE, IN_JSON, STYLES


cdef Letters name_of(Columns forest, int column, int row) noexcept nogil
cdef int write_tree(
    Output *output, Columns forest, int tree, int style, bint confidences
) except -1 nogil
