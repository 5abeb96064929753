"""The JSON record of a sentence. `--format json` prints it, and `Tree.to_dict` reads it back."""

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, strlen

from fastrnn.forest._columns cimport (
    BASES, CONFIDENCES, ENDS, FEATURES, FUNCTIONS, HEADS, LABELS, OFFSETS, PHRASE_BOUNDS, RANGES,
    RELATIONS, SCORES, SOURCE_OFFSETS, STARTS, TAGS, TOKEN_BOUNDS, UNIVERSAL_TAGS, Columns, Letters,
    letter_at, letters_of,
)
from fastrnn.forest._output cimport MANY_TOKENS, Output, contents, reserve
from fastrnn.forest._printer cimport IN_JSON, name_of, write_tree
from fastrnn.io.writers._cells cimport (
    LONGEST_CHARACTER, LONGEST_FLOAT, LONGEST_NUMERAL, byte, put_float, put_json, put_numeral,
)

from fastrnn.forest.morphology import lemmas_of


cdef extern from "Python.h" nogil:
    void *PyTuple_GET_ITEM(void *items, Py_ssize_t index)


# The lists with an item for each token are named by their columns, and these two have none.
cdef enum:
    WORDS = -1
    LEMMAS = -2

cdef enum:
    USUAL_BYTES = 128  # for each token


cdef inline int write(Output *output, const char *text) except -1 nogil:
    reserve(output, strlen(text))
    memcpy(output.at, text, strlen(text))
    output.at += strlen(text)
    return 0


cdef inline int write_number(Output *output, const char *before, int64_t number) except -1 nogil:
    """A negative number is written as null."""
    write(output, before)
    reserve(output, LONGEST_NUMERAL)
    output.at = <char *>put_numeral(<byte *>output.at, number)
    return 0


cdef inline int write_float(Output *output, const char *before, double number) except -1 nogil:
    write(output, before)
    reserve(output, LONGEST_FLOAT)
    output.at = <char *>put_float(<byte *>output.at, number)
    return 0


cdef inline int write_escaped(
    Output *output, Letters text, Py_ssize_t start, Py_ssize_t end
) except -1 nogil:
    reserve(output, LONGEST_CHARACTER * (end - start))
    output.at = <char *>put_json(<byte *>output.at, text, start, end)
    return 0


cdef inline int write_string(
    Output *output, Letters text, Py_ssize_t start, Py_ssize_t end
) except -1 nogil:
    write(output, b'"')
    write_escaped(output, text, start, end)
    return write(output, b'"')


cdef int write_features(Output *output, Letters text) except -1 nogil:
    """`Number=Sing|Person=3` as an object, and `_` as an empty one."""
    cdef Py_ssize_t start = 0, middle, end
    if text.size == 1 and letter_at(text, 0) == c"_":
        return write(output, b"{}")
    while start <= text.size:
        middle = end = start
        while end < text.size and letter_at(text, end) != c"|":
            end += 1
        while middle < end and letter_at(text, middle) != c"=":
            middle += 1
        write(output, b", " if start else b"{")
        write_string(output, text, start, middle)
        write(output, b": ")
        write_string(output, text, min(middle + 1, end), end)
        start = end + 1
    return write(output, b"}")


@cython.final
cdef class Records:
    """Writes a record for each tree of a forest. Its spans leave out the root, unless `with_roots`.

    The optional columns that the forest has decide which keys follow `score`.
    """

    cdef Columns forest
    cdef Letters text
    cdef bint with_roots, has_places, has_nbest, has_selection, has_lemmas
    cdef int records
    cdef tuple ids, lemmas
    cdef const uint8_t[::1] numeric, selected_phrases, selected_words
    cdef const Py_ssize_t[::1] documents, sentences
    cdef const int[::1] bounds

    def __init__(self, Columns forest not None, bint with_roots=False):
        self.forest, self.text = forest, letters_of(<void *>forest.text)
        self.with_roots, self.records = with_roots, forest.trees
        if (lemmas := lemmas_of(forest)) is not None:
            self.lemmas, self.has_lemmas = tuple(lemmas), True

    def add_nbest(self, bounds):
        """Write one record for each run `bounds[i] : bounds[i + 1]` of trees, the best first."""
        if bounds[0] or bounds[len(bounds) - 1] != self.forest.trees or self.has_places:
            raise ValueError("the n-best lists must cover the forest, and precede the places")
        self.bounds, self.records, self.has_nbest = bounds, len(bounds) - 1, True

    def add_places(self, ids, numeric, documents, sentences):
        """Start record i with the id `ids[documents[i]]` and the number `sentences[i]`.

        `numeric` has a byte for each id, which is 1 if the id is a number and takes no quotes.
        """
        self.ids, self.numeric, self.has_places = tuple(ids), numeric, True
        self.documents, self.sentences = documents, sentences
        if not len(documents) == len(sentences) == self.records or len(ids) != len(numeric):
            raise ValueError("each record needs a document and a number")
        for each in self.ids:
            if not isinstance(each, str):
                raise TypeError(f"an id is a string, and {each!r} is not")

    def select(self, phrases, words):
        """Give these nodes as the spans. The masks have the shapes (phrases,) and (tokens,)."""
        if (len(phrases), len(words)) != (self.forest.phrases, self.forest.tokens):
            raise ValueError("the masks do not fit the forest")
        self.selected_phrases, self.selected_words = phrases.view("u1"), words.view("u1")
        self.has_selection = True

    def lines(self):
        """Each record on a line of UTF-8."""
        cdef Output output = Output(NULL, NULL, NULL)
        try:
            if self.forest.tokens < MANY_TOKENS:
                self.write_all(&output)
            else:
                with nogil:
                    self.write_all(&output)
            return contents(&output)
        finally:
            free(output.start)

    cdef int write_all(self, Output *output) except -1 nogil:
        cdef int record
        reserve(output, <Py_ssize_t>USUAL_BYTES * (self.forest.tokens + 1))
        for record in range(self.records):
            write(output, b"{")
            if self.has_places:
                self.write_place(output, record)
            self.write_analysis(output, self.bounds[record] if self.has_nbest else record)
            if self.has_nbest:
                self.write_nbest(output, self.bounds[record], self.bounds[record + 1])
            write(output, b"}\n")
        return 0

    cdef int write_place(self, Output *output, int record) except -1 nogil:
        cdef Py_ssize_t document = self.documents[record]
        cdef Letters name = letters_of(PyTuple_GET_ITEM(<void *>self.ids, document))
        write(output, b'"id": ')
        if self.numeric[document]:
            write_escaped(output, name, 0, name.size)
        else:
            write_string(output, name, 0, name.size)
        write_number(output, b', "sentence": ', self.sentences[record])
        return write(output, b", ")

    cdef int write_analysis(self, Output *output, int tree) except -1 nogil:
        cdef int root = self.forest.data[PHRASE_BOUNDS][tree]
        self.write_list(output, b'"tokens": [', tree, WORDS)
        self.write_list(output, b', "tags": [', tree, TAGS)
        self.write_list(output, b', "offsets": [', tree, OFFSETS)
        write(output, b', "tree": "')
        write_tree(output, self.forest, tree, IN_JSON, False)
        write(output, b'", "spans": [')
        self.write_spans(output, tree)
        write_float(output, b'], "score": ', self.score(tree))
        if self.forest.data[CONFIDENCES] and root < self.forest.data[PHRASE_BOUNDS][tree + 1]:
            write_float(output, b', "confidence": ', self.confidence(root))
        if self.forest.data[HEADS] and self.forest.data[RELATIONS]:
            self.write_list(output, b', "heads": [', tree, HEADS)
            self.write_list(output, b', "relations": [', tree, RELATIONS)
        if self.forest.data[UNIVERSAL_TAGS]:
            self.write_list(output, b', "universal_tags": [', tree, UNIVERSAL_TAGS)
        if self.has_lemmas:
            self.write_list(output, b', "lemmas": [', tree, LEMMAS)
        if self.forest.data[FEATURES]:
            self.write_list(output, b', "features": [', tree, FEATURES)
        return 0

    cdef int write_list(
        self, Output *output, const char *opening, int tree, int column
    ) except -1 nogil:
        """A list with an item for each token of a tree."""
        cdef int token, first = self.forest.data[TOKEN_BOUNDS][tree]
        cdef Letters name
        write(output, opening)
        for token in range(first, self.forest.data[TOKEN_BOUNDS][tree + 1]):
            if token > first:
                write(output, b", ")
            if column == WORDS:
                self.write_text(output, token, token)
            elif column == OFFSETS:
                write_number(output, b"[", self.offset(tree, token, 0))
                write_number(output, b", ", self.offset(tree, token, 1))
                write(output, b"]")
            elif column == HEADS:
                write_number(output, b"", self.forest.data[HEADS][token])
            elif column == FEATURES:
                write_features(output, name_of(self.forest, FEATURES, token))
            elif column == LEMMAS:
                name = letters_of(PyTuple_GET_ITEM(<void *>self.lemmas, token))
                write_string(output, name, 0, name.size)
            else:
                name = name_of(self.forest, column, token)
                write_string(output, name, 0, name.size)
        return write(output, b"]")

    cdef int write_spans(self, Output *output, int tree) except -1 nogil:
        """The phrases, or the selected phrases and words, in preorder."""
        cdef const int *phrases = self.forest.data[PHRASE_BOUNDS] + tree
        cdef const int *tokens = self.forest.data[TOKEN_BOUNDS] + tree
        cdef int position, phrase = phrases[0], spans = 0
        cdef bint wanted
        for position in range(tokens[1] - tokens[0]):
            while phrase < phrases[1] and self.forest.data[STARTS][phrase] == position:
                wanted = self.with_roots or phrase > phrases[0]
                if self.has_selection:
                    wanted = self.selected_phrases[phrase]
                if wanted:
                    self.write_span(output, tree, phrase, position, spans)
                    spans += 1
                phrase += 1
            if self.has_selection and self.selected_words[tokens[0] + position]:
                self.write_span(output, tree, -1, position, spans)
                spans += 1
        return 0

    cdef int write_span(
        self, Output *output, int tree, int phrase, int start, int number
    ) except -1 nogil:
        """A phrase or, if that is -1, the word at `start`. `number` spans have come before it."""
        cdef int first = self.forest.data[TOKEN_BOUNDS][tree], end = start + 1
        cdef Letters name
        write(output, b', {"label": "' if number else b'{"label": "')
        if phrase < 0:
            name = name_of(self.forest, TAGS, first + start)
        else:
            end, name = self.forest.data[ENDS][phrase], name_of(self.forest, LABELS, phrase)
            write_escaped(output, name, 0, name.size)
            name = name_of(self.forest, FUNCTIONS, phrase)
        write_escaped(output, name, 0, name.size)
        write_number(output, b'", "start": ', start)
        write_number(output, b', "end": ', end)
        if self.has_selection:
            write_number(output, b', "start_char": ', self.offset(tree, first + start, 0))
            write_number(output, b', "end_char": ', self.offset(tree, first + end - 1, 1))
            write(output, b', "text": ')
            self.write_text(output, first + start, first + end - 1)
        if self.forest.data[CONFIDENCES]:
            write_float(output, b', "confidence": ', NAN if phrase < 0 else self.confidence(phrase))
        return write(output, b"}")

    cdef int write_nbest(self, Output *output, int first, int last) except -1 nogil:
        cdef int tree
        write(output, b', "nbest": [')
        for tree in range(first, last):
            write(output, b', {"tree": "' if tree > first else b'{"tree": "')
            write_tree(output, self.forest, tree, IN_JSON, False)
            write_float(output, b'", "score": ', self.score(tree))
            write(output, b"}")
        return write(output, b"]")

    cdef inline int write_text(
        self, Output *output, Py_ssize_t first, Py_ssize_t last
    ) except -1 nogil:
        """The text from one token to another, both included."""
        cdef const int *offsets = self.forest.data[OFFSETS]
        cdef int start = offsets[2 * first]
        return write_string(output, self.text, start, max(start, offsets[2 * last + 1]))

    cdef inline int64_t offset(self, Py_ssize_t tree, Py_ssize_t token, int side) noexcept nogil:
        """Where a token starts (side 0) or ends (side 1) in its document."""
        if self.forest.data[SOURCE_OFFSETS]:
            return (<int64_t *>self.forest.data[SOURCE_OFFSETS])[2 * token + side]
        cdef int64_t *bases = <int64_t *>self.forest.data[BASES]
        cdef int64_t shift = (bases[tree] if bases else 0) - self.forest.data[RANGES][2 * tree]
        return self.forest.data[OFFSETS][2 * token + side] + shift

    cdef inline double score(self, int tree) noexcept nogil:
        return (<double *>self.forest.data[SCORES])[tree] if self.forest.data[SCORES] else NAN

    cdef inline double confidence(self, int phrase) noexcept nogil:
        return (<float *>self.forest.data[CONFIDENCES])[phrase]
