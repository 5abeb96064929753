from libc.stdint cimport uint8_t, uint16_t, uint32_t


cdef extern from "Python.h" nogil:
    uint32_t PyUnicode_READ(int kind, const void *data, Py_ssize_t index)
    bint Py_UNICODE_ISSPACE(uint32_t character)
    int PyUnicode_KIND(void *text)
    void *PyUnicode_DATA(void *text)
    Py_ssize_t PyUnicode_GET_LENGTH(void *text)


# In the order of `_columns.LAYOUT`.
cdef enum:
    TOKEN_BOUNDS, PHRASE_BOUNDS
    RANGES, BASES, SCORES
    OFFSETS, TAGS, SOURCE_OFFSETS, HEADS, RELATIONS, UNIVERSAL_TAGS, LEMMA_RULES, FEATURES
    LABELS, STARTS, ENDS, PARENTS, CONFIDENCES, FUNCTIONS
    COLUMNS


cdef enum:
    BYTE_ORDER_MARK = 0xFEFF  # stands between trees where files were joined


cdef struct Letters:
    int kind
    const void *data
    Py_ssize_t size


cdef inline Letters letters_of(void *text) noexcept nogil:
    return Letters(PyUnicode_KIND(text), PyUnicode_DATA(text), PyUnicode_GET_LENGTH(text))


cdef inline uint32_t letter_at(Letters text, Py_ssize_t index) noexcept nogil:
    return PyUnicode_READ(text.kind, text.data, index)


cdef inline bint is_blank(uint32_t letter) noexcept nogil:
    return letter == c" " or Py_UNICODE_ISSPACE(letter)


# The three widths in which Python keeps a string's characters.
ctypedef fused letter_t:
    uint8_t
    uint16_t
    uint32_t


cdef inline int count_letter(const letter_t *text, int size, letter_t wanted) noexcept nogil:
    """Compilers use vector instructions for the inner loop, because its length is fixed."""
    cdef Py_ssize_t i, block
    cdef letter_t found
    cdef int total = 0
    for block in range(size // 32):
        found = 0
        for i in range(32):
            found += text[32 * block + i] == wanted
        total += found
    for i in range(size // 32 * 32, size):
        total += text[i] == wanted
    return total


cdef inline int count_in(Letters text, int start, int end, char wanted) noexcept nogil:
    if text.kind == 1:
        return count_letter(<const uint8_t *>text.data + start, end - start, <uint8_t>wanted)
    if text.kind == 2:
        return count_letter(<const uint16_t *>text.data + start, end - start, <uint16_t>wanted)
    return count_letter(<const uint32_t *>text.data + start, end - start, <uint32_t>wanted)


cdef class Columns:
    cdef readonly tuple names
    cdef readonly str text, language
    cdef readonly int trees, tokens, phrases
    cdef int *data[<int>COLUMNS]  # NULL for a column that is absent
    cdef object memory

    cdef Py_ssize_t size(self, int column) noexcept
    cdef int check(self) except -1
    cdef Columns copy(self, int tree, int first, int last, int top, int bottom)
    cdef int first_from(self, int position) noexcept
    cdef int after(self, int phrase) noexcept
    cpdef str label(self, int node)
    cpdef int start(self, int node) noexcept
    cpdef int end(self, int node) noexcept
    cdef object value(self, int column, Py_ssize_t index)
