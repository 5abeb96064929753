"""Prints trees in brackets."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport rint
from libc.stdint cimport uint32_t
from libc.string cimport strcpy, strlen

from fastrnn.forest._columns cimport (
    CONFIDENCES, ENDS, FUNCTIONS, LABELS, OFFSETS, PARENTS, PHRASE_BOUNDS, STARTS, TAGS,
    TOKEN_BOUNDS, Columns, Letters, Py_UNICODE_ISSPACE, letter_at, letters_of,
)

from fastrnn.forest.brackets import escape_label, escape_word


cdef extern from "Python.h" nogil:
    void *PyTuple_GET_ITEM(void *items, Py_ssize_t index)


cdef enum:
    IN_LABEL, IN_WORD
    LONGEST_ESCAPE = 5
    AROUND_NODE = 12  # bytes for brackets, spaces and a confidence

# What is printed for each ASCII character, ended by a zero; nothing if it stands for itself.
cdef char ESCAPED[2][128][<int>LONGEST_ESCAPE + 1]
for place, escape in enumerate((escape_label, escape_word)):
    for code in range(128):
        if escape(chr(code)) != chr(code):
            for index, byte in enumerate(escape(chr(code)).encode()):
                ESCAPED[place][code][index] = byte


cdef inline char *put(char *out, char byte) noexcept nogil:
    out[0] = byte
    return out + 1


cdef char *put_unusual(char *out, uint32_t letter, int place) noexcept nogil:
    """An escape, or the UTF-8 of a letter beyond ASCII. A surrogate is written as any other."""
    cdef int i, tail = 1 if letter < 0x800 else 2 if letter < 0x10000 else 3
    if letter < 128:
        return strcpy(out, ESCAPED[place][letter]) + strlen(ESCAPED[place][letter])
    if Py_UNICODE_ISSPACE(letter):
        return put(out, c"_")
    out = put(out, <char>(0xFF80 >> tail | letter >> 6 * tail))
    for i in range(tail - 1, -1, -1):
        out = put(out, <char>(0x80 | letter >> 6 * i & 0x3F))
    return out


cdef inline char *put_text(
    char *out, Letters text, Py_ssize_t start, Py_ssize_t end, int place
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t letter
    for i in range(start, end):
        letter = letter_at(text, i)
        if letter < 128 and not ESCAPED[place][letter][0]:
            out = put(out, letter)
        else:
            out = put_unusual(out, letter, place)
    return out


cdef inline Letters name_of(Columns forest, int column, int row) noexcept nogil:
    if not forest.data[column] or forest.data[column][row] < 0:
        return Letters(1, NULL, 0)
    return letters_of(PyTuple_GET_ITEM(<void *>forest.names, forest.data[column][row]))


cdef inline char *put_name(char *out, Letters name) noexcept nogil:
    return put_text(out, name, 0, name.size, IN_LABEL)


cdef char *put_opening(
    char *out, Columns forest, int phrase, bint confidences
) noexcept nogil:
    cdef int thousandths
    out = put_name(put(out, c"("), name_of(forest, LABELS, phrase))
    out = put_name(out, name_of(forest, FUNCTIONS, phrase))
    if confidences and forest.data[CONFIDENCES]:
        thousandths = <int>rint(1000.0 * (<float *>forest.data[CONFIDENCES])[phrase])
        out = put(put(put(out, c"="), c"0" + thousandths // 1000), c".")
        out = put(put(out, c"0" + thousandths // 100 % 10), c"0" + thousandths // 10 % 10)
        out = put(out, c"0" + thousandths % 10)
    return out


cdef char *put_tree(char *out, Columns forest, int tree, bint confidences) noexcept nogil:
    cdef const int *tokens = forest.data[TOKEN_BOUNDS] + tree
    cdef const int *phrases = forest.data[PHRASE_BOUNDS] + tree
    cdef const int *word
    cdef int root = phrases[0], phrase = root, above = -1, position, length = tokens[1] - tokens[0]
    cdef Letters text = letters_of(<void *>forest.text)
    if not length and root < phrases[1]:
        return put(put_opening(out, forest, root, confidences), c")")
    for position in range(length):
        while phrase < phrases[1] and forest.data[STARTS][phrase] == position:
            out = put(put_opening(out, forest, phrase, confidences), c" ")
            above = phrase - root
            phrase += 1
        out = put(put_name(put(out, c"("), name_of(forest, TAGS, tokens[0] + position)), c" ")
        word = forest.data[OFFSETS] + 2 * <Py_ssize_t>(tokens[0] + position)
        out = put_text(out, text, word[0], word[1], IN_WORD)
        if word[0] == word[1]:
            out = put(out, c"_")
        elif (out - 1)[0] == c"\\":  # NLTK takes a backslash before a bracket for an escape.
            out = put(out, c" ")
        out = put(out, c")")
        while above >= 0 and forest.data[ENDS][root + above] == position + 1:
            out = put(out, c")")
            above = forest.data[PARENTS][root + above]
        if position + 1 < length:
            out = put(out, c" ")
    return out


def print_trees(Columns forest not None, bint confidences=False, bint blank_empty=False):
    """A line of UTF-8 for each tree; with `blank_empty`, a blank one for a tree with no words."""
    cdef const int *tokens = forest.data[TOKEN_BOUNDS]
    cdef const int *offsets = forest.data[OFFSETS]
    cdef Py_ssize_t i, letters = 0, nodes = <Py_ssize_t>forest.tokens + forest.phrases
    for i in range(forest.tokens):
        letters += name_of(forest, TAGS, i).size + offsets[2 * i + 1] - offsets[2 * i]
    for i in range(forest.phrases):
        letters += name_of(forest, LABELS, i).size + name_of(forest, FUNCTIONS, i).size
    cdef char *buffer = <char *>PyMem_Malloc(
        LONGEST_ESCAPE * letters + AROUND_NODE * nodes + forest.trees
    )
    if not buffer:
        raise MemoryError
    cdef char *out = buffer
    try:
        with nogil:
            for i in range(forest.trees):
                if not blank_empty or tokens[i] < tokens[i + 1]:
                    out = put_tree(out, forest, i, confidences)
                out = put(out, c"\n")
        return buffer[:out - buffer]
    finally:
        PyMem_Free(buffer)
