"""The bytes of a skeleton: ASCII, or one of these classes."""

from libc.string cimport strchr

ctypedef unsigned char byte

cpdef enum Class:
    LETTER = 128  # of a script without capitals
    MARK, JOINER, SYMBOL, FLAG_HALF, DASH, ELLIPSIS, DEGREE, WIDE_STOP, SIGN, BULLET
    RAISED  # a digit, as in a power or a footnote's number
    CODE  # set by a markup reader: a run of it is a piece of code, and one token


cdef inline bint is_space(byte c) noexcept nogil:
    return c <= c' '


cdef inline bint is_digit(byte c) noexcept nogil:
    return c'0' <= c <= c'9'


cdef inline bint is_lower(byte c) noexcept nogil:
    return c'a' <= c <= c'z'


cdef inline bint is_upper(byte c) noexcept nogil:
    return c'A' <= c <= c'Z'


cdef inline byte lower(byte c) noexcept nogil:
    return c + 32 if is_upper(c) else c


cdef inline bint among(byte c, const char* choices) noexcept nogil:
    return c != 0 and strchr(choices, c) != NULL


cpdef Py_ssize_t total_length(bytes skeleton, const int[:, ::1] ranges) except -1
