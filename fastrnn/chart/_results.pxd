cimport cython

from fastrnn.chart._marks cimport Mark
from fastrnn.chart._phrase cimport Phrase
from fastrnn.nn._buffer cimport Buffer


cdef struct Parse:  # one tree of a segment
    Py_ssize_t first  # among the phrases
    int count
    float score


cdef struct Segment:
    Py_ssize_t first  # among the parses
    int count


@cython.final
cdef class Results:
    cdef readonly object tags  # for each token of the request
    cdef int[::1] tag_view
    cdef const int[::1] sentence_bounds
    cdef readonly const int[::1] segment_bounds
    cdef const int[:, ::1] required
    cdef Mark *marks  # NULL unless pairs are kept together
    cdef Segment *segments
    cdef Parse *parses
    cdef Phrase *phrases
    cdef Py_ssize_t parse_count, phrase_count
    cdef Buffer mark_buffer, segment_buffer, parse_buffer, phrase_buffer

    cdef Py_ssize_t first_required(self, int token) noexcept nogil
    cdef Phrase *reserve_phrases(self, int phrases) except NULL nogil
    cdef bint keep(self, int segment, int phrases, float score) noexcept nogil
    cdef inline int segments_until(self, int segment, int token) noexcept nogil
