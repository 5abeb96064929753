"""Prints trees in brackets."""

from libc.math cimport rint
from libc.stdint cimport uint32_t
from libc.stdlib cimport free
from libc.string cimport strcpy, strlen

from fastrnn.forest._columns cimport (
    CONFIDENCES, ENDS, FUNCTIONS, LABELS, OFFSETS, PARENTS, PHRASE_BOUNDS, STARTS, TAGS,
    TOKEN_BOUNDS, Columns, Letters, Py_UNICODE_ISSPACE, letter_at, letters_of,
)
from fastrnn.forest._output cimport MANY_TOKENS, Output, contents, reserve

from fastrnn.base import escaping
from fastrnn.forest.brackets import escape_label, escape_word


cdef extern from "Python.h" nogil:
    void *PyTuple_GET_ITEM(void *items, Py_ssize_t index)


cdef enum:
    IN_LABEL, IN_WORD
    LONGEST_ESCAPE = 5
    AROUND_NODE = 12  # bytes for brackets, spaces and a confidence
    USUAL_BYTES = 24  # for each token

# By style and place, what is printed for each ASCII character, ended by a zero. It is empty for a
# character that stands for itself.
cdef char ESCAPED[<int>STYLES][2][128][<int>LONGEST_ESCAPE + 1]


cdef fill_escapes():
    for place, escape in enumerate((escape_label, escape_word)):
        for code in range(128):
            verbatim = escape(chr(code))
            safe = escaping.printable(verbatim)
            quoted = safe.replace("\\", "\\\\").replace('"', '\\"')
            for style, form in ((VERBATIM, verbatim), (PRINTABLE, safe), (IN_JSON, quoted)):
                if form != chr(code):
                    strcpy(ESCAPED[style][place][code], form.encode())


fill_escapes()


cdef inline char *put(char *out, char byte) noexcept nogil:
    out[0] = byte
    return out + 1


cdef char *put_unusual(char *out, uint32_t letter, int style, int place) noexcept nogil:
    """An escape, or the UTF-8 of a letter beyond ASCII."""
    if letter < 128:
        return strcpy(out, ESCAPED[style][place][letter]) + strlen(ESCAPED[style][place][letter])
    if Py_UNICODE_ISSPACE(letter):
        return put(out, c"_")
    if style != VERBATIM and (letter < 0xA0 or 0xD800 <= letter < 0xE000):
        letter = 0xFFFD
    cdef int i, tail = 1 if letter < 0x800 else 2 if letter < 0x10000 else 3
    out = put(out, <char>(0xFF80 >> tail | letter >> 6 * tail))
    for i in range(tail - 1, -1, -1):
        out = put(out, <char>(0x80 | letter >> 6 * i & 0x3F))
    return out


cdef inline char *put_text(
    char *out, Letters text, Py_ssize_t start, Py_ssize_t end, int style, int place
) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t letter
    for i in range(start, end):
        letter = letter_at(text, i)
        if letter < 128 and not ESCAPED[style][place][letter][0]:
            out = put(out, letter)
        else:
            out = put_unusual(out, letter, style, place)
    return out


cdef Letters name_of(Columns forest, int column, int row) noexcept nogil:
    """The name in one row of a column. It is empty if there is none."""
    if not forest.data[column] or forest.data[column][row] < 0:
        return Letters(1, NULL, 0)
    return letters_of(PyTuple_GET_ITEM(<void *>forest.names, forest.data[column][row]))


cdef inline char *put_name(char *out, Letters name, int style) noexcept nogil:
    return put_text(out, name, 0, name.size, style, IN_LABEL)


cdef char *put_opening(
    char *out, Columns forest, int phrase, int style, bint confidences
) noexcept nogil:
    cdef int thousandths
    out = put_name(put(out, c"("), name_of(forest, LABELS, phrase), style)
    out = put_name(out, name_of(forest, FUNCTIONS, phrase), style)
    if confidences and forest.data[CONFIDENCES]:
        thousandths = <int>rint(1000.0 * (<float *>forest.data[CONFIDENCES])[phrase])
        out = put(put(put(out, c"="), c"0" + thousandths // 1000), c".")
        out = put(put(out, c"0" + thousandths // 100 % 10), c"0" + thousandths // 10 % 10)
        out = put(out, c"0" + thousandths % 10)
    return out


cdef char *put_tree(
    char *out, Columns forest, int tree, int style, bint confidences
) noexcept nogil:
    cdef const int *tokens = forest.data[TOKEN_BOUNDS] + tree
    cdef const int *phrases = forest.data[PHRASE_BOUNDS] + tree
    cdef const int *word
    cdef int root = phrases[0], phrase = root, above = -1, position, length = tokens[1] - tokens[0]
    cdef Letters text = letters_of(<void *>forest.text)
    if not length and root < phrases[1]:
        return put(put_opening(out, forest, root, style, confidences), c")")
    for position in range(length):
        while phrase < phrases[1] and forest.data[STARTS][phrase] == position:
            out = put(put_opening(out, forest, phrase, style, confidences), c" ")
            above = phrase - root
            phrase += 1
        out = put_name(put(out, c"("), name_of(forest, TAGS, tokens[0] + position), style)
        word = forest.data[OFFSETS] + 2 * <Py_ssize_t>(tokens[0] + position)
        out = put_text(put(out, c" "), text, word[0], word[1], style, IN_WORD)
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


cdef int write_tree(
    Output *output, Columns forest, int tree, int style, bint confidences
) except -1 nogil:
    cdef const int *tokens = forest.data[TOKEN_BOUNDS] + tree
    cdef const int *phrases = forest.data[PHRASE_BOUNDS] + tree
    cdef const int *offsets = forest.data[OFFSETS]
    cdef Py_ssize_t i, letters = 0, nodes = tokens[1] - tokens[0] + phrases[1] - phrases[0]
    for i in range(tokens[0], tokens[1]):
        letters += name_of(forest, TAGS, i).size + offsets[2 * i + 1] - offsets[2 * i]
    for i in range(phrases[0], phrases[1]):
        letters += name_of(forest, LABELS, i).size + name_of(forest, FUNCTIONS, i).size
    reserve(output, LONGEST_ESCAPE * letters + AROUND_NODE * nodes)
    output.at = put_tree(output.at, forest, tree, style, confidences)
    return 0


cdef int write_lines(
    Output *output, Columns forest, int style, bint confidences, bint blank_empty
) except -1 nogil:
    cdef int tree
    reserve(output, <Py_ssize_t>USUAL_BYTES * (forest.tokens + 1))
    for tree in range(forest.trees):
        if not blank_empty or forest.data[TOKEN_BOUNDS][tree] < forest.data[TOKEN_BOUNDS][tree + 1]:
            write_tree(output, forest, tree, style, confidences)
        reserve(output, 1)
        output.at = put(output.at, c"\n")
    return 0


def print_trees(
    Columns forest not None, *, bint printable=False, bint confidences=False, bint blank_empty=False
):
    """A line of UTF-8 for each tree. `Forest.brackets` describes the options."""
    cdef Output output = Output(NULL, NULL, NULL)
    cdef int style = PRINTABLE if printable else VERBATIM
    try:
        if forest.tokens < MANY_TOKENS:
            write_lines(&output, forest, style, confidences, blank_empty)
        else:
            with nogil:
                write_lines(&output, forest, style, confidences, blank_empty)
        return contents(&output)
    finally:
        free(output.start)
