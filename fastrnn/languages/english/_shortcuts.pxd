from fastrnn.text._skeleton cimport byte

# What may be said of a place, besides the offset where its sentence ends.
cdef enum:
    GOES_ON = -1
    WAIT = -2  # for more text
    UNSURE = -3  # the rules in Python must decide


cdef bint may_end_item(const byte* text, int start, int at) noexcept nogil
cdef int judge_stop(const byte* text, int start, int at, int ready) noexcept nogil
cdef int judge_line_end(const byte* text, int at, int ready) noexcept nogil
