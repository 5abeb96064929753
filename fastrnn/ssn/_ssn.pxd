from libc.string cimport memcpy, memset


cdef inline int require(bint condition) except -1:
    if not condition:
        raise ValueError("the arrays do not fit each other")
    return 0


cdef inline void copy_row(float *to, const float *table, Py_ssize_t row, int width) noexcept nogil:
    if row < 0:
        memset(to, 0, width * sizeof(float))
    else:
        memcpy(to, table + row * width, width * sizeof(float))
