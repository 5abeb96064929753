from libc.stdint cimport int64_t

from fastrnn.forest._columns cimport Letters

ctypedef unsigned char byte


# The most bytes that each function below writes.
cdef enum:
    LONGEST_CHARACTER = 6  # as in \u001b
    LONGEST_NUMERAL = 19
    LONGEST_FLOAT = 24


cdef byte *put_numeral(byte *out, int64_t value) noexcept nogil
cdef byte *put_float(byte *out, double value) except NULL nogil
cdef byte *put_json(byte *out, Letters text, Py_ssize_t start, Py_ssize_t end) noexcept nogil
