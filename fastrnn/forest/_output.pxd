# A buffer of bytes that grows without the GIL. Start it as `Output(NULL, NULL, NULL)`, and free
# its `start` afterwards.

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdlib cimport realloc
from libc.string cimport memcpy


cdef enum:
    # Work on fewer tokens or bytes than these takes less time than getting the GIL back may.
    MANY_TOKENS = 500
    MANY_BYTES = 16384


cdef struct Output:
    char *start
    char *at  # where the next byte goes
    char *limit


cdef inline int reserve(Output *output, Py_ssize_t size) except -1 nogil:
    """Make sure that `size` more bytes fit."""
    if output.limit - output.at >= size:
        return 0
    cdef Py_ssize_t used = output.at - output.start, capacity = 2 * used + size
    cdef char *start = <char *>realloc(output.start, capacity)
    if not start:
        raise MemoryError
    output[0] = Output(start, start + used, start + capacity)
    return 0


cdef inline bytes contents(const Output *output):
    cdef Py_ssize_t size = output.at - output.start
    if size < MANY_BYTES:
        return PyBytes_FromStringAndSize(output.start, size)
    cdef bytes result = PyBytes_FromStringAndSize(NULL, size)
    cdef char *target = PyBytes_AS_STRING(result)
    with nogil:
        memcpy(target, output.start, size)
    return result
