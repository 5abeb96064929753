"""Reads trees in brackets as they are written, and numbers the distinct words of a text."""

cimport cython
from cpython.bytearray cimport PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from fastrnn.forest._columns cimport (
    BYTE_ORDER_MARK, ENDS, LABELS, OFFSETS, PARENTS, PHRASE_BOUNDS, RANGES, STARTS, TAGS,
    TOKEN_BOUNDS, Columns, Letters, count_in, is_blank, letter_at, letter_t, letters_of,
)

import re

import numpy as np

from fastrnn.forest.brackets import MAX_NESTING, BracketError, quote
from fastrnn.forest.labels import TOP, WRAPPERS

# Other white space, such as a no-break space, may be part of a word.
SEPARATORS = " \t\n\r\f\v"
SEPARATOR = re.compile(f"[{SEPARATORS}]")


ctypedef int *Column

cdef struct Slot:
    uint64_t key  # 0 if the slot is free
    int64_t number

# Set in a key that is only a hash. Any other key is its string: a 1, then 7 bits for each letter.
cdef uint64_t HASHED = 1ULL << 63


cdef inline bint is_packed(Py_ssize_t letters, uint32_t all_bits) noexcept nogil:
    return letters <= 8 and all_bits < 128


cdef inline uint64_t key_in(const letter_t *word, Py_ssize_t size, Py_ssize_t left) noexcept nogil:
    """The key of a word. The text has `left` letters from the word's first one on."""
    cdef uint64_t packed = 1, hashed = 0xCBF29CE484222325ULL  # FNV-1a
    cdef uint32_t all_bits = 0
    cdef Py_ssize_t i
    if size <= 8 <= left:
        # Reading eight letters whatever the size avoids a branch that is hard to predict.
        if or_four(word) | or_four(word + 4) < 128:
            return with_four(with_four(1, word), word + 4) >> 7 * (8 - size)
    for i in range(size):
        packed, all_bits = packed << 7 | word[i], all_bits | word[i]
        hashed = (hashed ^ word[i]) * 0x100000001B3ULL
    return packed if is_packed(size, all_bits) else hashed | HASHED


cdef inline uint64_t with_four(uint64_t packed, const letter_t *word) noexcept nogil:
    return packed << 28 | <uint64_t>word[0] << 21 | <uint32_t>word[1] << 14 | word[2] << 7 | word[3]


cdef inline uint32_t or_four(const letter_t *word) noexcept nogil:
    return word[0] | word[1] | word[2] | word[3]


cdef inline uint64_t key_of(Letters text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    if text.kind == 1:
        return key_in(<const uint8_t *>text.data + start, end - start, text.size - start)
    if text.kind == 2:
        return key_in(<const uint16_t *>text.data + start, end - start, text.size - start)
    return key_in(<const uint32_t *>text.data + start, end - start, text.size - start)


@cython.final
cdef class Numbering:
    """Numbers strings as they first appear, and makes no object for one that it has seen.

    It is not thread-safe.
    """

    cdef readonly list strings
    cdef bytearray memory
    cdef Slot *slots  # an open-addressed table, of 2 ** bits slots
    cdef int bits

    def __init__(self, strings=()):
        self.strings = []
        self.make_slots(10)
        for string in strings:
            self.number(letters_of(<void *>string), 0, len(string))

    cdef int make_slots(self, int bits) except -1:
        cdef bytearray memory = bytearray(sizeof(Slot) << bits)
        cdef Letters text
        cdef uint64_t key
        cdef Py_ssize_t number
        self.memory, self.slots, self.bits = memory, <Slot *><char *>memory, bits
        for number, string in enumerate(self.strings):
            text = letters_of(<void *>string)
            key = key_of(text, 0, text.size)
            self.slot(key, text, 0, text.size)[0] = Slot(key, number)
        return 0

    cdef inline uint64_t home(self, uint64_t key) noexcept nogil:
        """The first slot that is tried for a key."""
        return key * 0x9E3779B97F4A7C15ULL >> 64 - self.bits

    cdef inline int guess(self, uint64_t key) noexcept nogil:
        """The number of a packed key that is in its home, as most are; otherwise -1."""
        cdef const Slot *slot = &self.slots[self.home(key)]
        return slot.number | -<int>((slot.key != key) | (key >= HASHED))

    cdef inline Slot *slot(
        self, uint64_t key, Letters text, Py_ssize_t start, Py_ssize_t end
    ) noexcept:
        cdef uint64_t at = self.home(key)
        cdef Slot *slot = &self.slots[at]
        while slot.key:
            if slot.key == key and (key < HASHED or self.has_text(slot.number, text, start, end)):
                break
            at = (at + 1) & ((1ULL << self.bits) - 1)
            slot = &self.slots[at]
        return slot

    cdef bint has_text(
        self, Py_ssize_t number, Letters text, Py_ssize_t start, Py_ssize_t end
    ) noexcept:
        cdef Letters known = letters_of(<void *>self.strings[number])
        cdef Py_ssize_t i = 0
        if known.size != end - start:
            return False
        while i < known.size and letter_at(known, i) == letter_at(text, start + i):
            i += 1
        return i == known.size

    cdef inline int number(self, Letters text, Py_ssize_t start, Py_ssize_t end) except -1:
        return self.number_of(key_of(text, start, end), text, start, end)

    cdef inline int number_of(
        self, uint64_t key, Letters text, Py_ssize_t start, Py_ssize_t end
    ) except -1:
        cdef Slot *slot = self.slot(key, text, start, end)
        return slot.number if slot.key else self.add(slot, key, substring(text, start, end))

    cdef int add(self, Slot *slot, uint64_t key, str string) except -1:
        self.strings.append(string)
        slot[0] = Slot(key, len(self.strings) - 1)
        if len(self.strings) >> self.bits - 1:
            self.make_slots(self.bits + 1)
        return len(self.strings) - 1

    def number_words(self, str text not None, const int[:, ::1] offsets):
        """The number of each word, given where they lie in a text, shape (words, 2)."""
        array = np.empty(offsets.shape[0], np.intc)
        cdef int[::1] numbers = array
        cdef uint64_t[::1] keys = np.empty(offsets.shape[0], np.uint64)
        cdef Letters letters = letters_of(<void *>text)
        cdef Py_ssize_t i
        with nogil:
            for i in range(offsets.shape[0]):
                if not 0 <= offsets[i, 0] <= offsets[i, 1] <= letters.size:
                    with gil:
                        raise ValueError(f"word {i} lies outside the text")
                keys[i] = key_of(letters, offsets[i, 0], offsets[i, 1])
            # With no branch in this loop, its waits for memory overlap.
            for i in range(offsets.shape[0]):
                numbers[i] = self.guess(keys[i])
        for i in range(offsets.shape[0]):
            if numbers[i] < 0:
                numbers[i] = self.number_of(keys[i], letters, offsets[i, 0], offsets[i, 1])
        return array


cdef str substring(Letters text, Py_ssize_t start, Py_ssize_t end):
    return PyUnicode_FromKindAndData(
        text.kind, <const char *>text.data + start * text.kind, end - start
    )


def new_names():
    """A numbering in which the wrappers come first, from TOP to the empty label."""
    return Numbering(FIRST_NAMES)


cdef list FIRST_NAMES = [TOP, *sorted(WRAPPERS - {TOP, ""}), ""]
cdef int NO_LABEL = len(WRAPPERS) - 1


cdef inline bint is_bracket(uint32_t letter) noexcept:
    return letter | 1 == c")"


cdef inline bint is_plain(uint32_t letter) noexcept:
    """Neither a bracket nor white space. The first test settles nearly every letter."""
    return c")" < letter < 128 or not is_bracket(letter) and not is_blank(letter)


cdef inline int skip_blanks(const letter_t *source, int at, int end) noexcept:
    while at < end and not c" " < source[at] < 128 and is_blank(source[at]):
        at += 1
    return at


cdef inline int skip_between(const letter_t *source, int at, int end) noexcept:
    """Pass over what may follow a closing bracket."""
    at = skip_blanks(source, at, end)
    while at < end and <uint32_t>source[at] == BYTE_ORDER_MARK:
        at = skip_blanks(source, at + 1, end)
    return at


@cython.final
cdef class TreeReader:
    """Builds one forest from parts of a text. Each sentence's text is its words, with spaces.

    `names` comes from `new_names`, and may serve many readers in turn. If `strict`, only wrappers
    may lack a label, and a root that does is named TOP.
    """

    cdef str text
    cdef Letters source
    cdef Numbering names
    cdef bint strict
    cdef bytes memory
    cdef char *spaced  # the forest's text, in characters as wide as those of `text`
    # The columns, and where each tree starts in `text`. Ranges and offsets are pairs.
    cdef Column token_bounds, phrase_bounds, ranges, offsets, tags, labels, starts, ends, parents
    cdef Column places
    cdef public int trees  # set it to 0 to start another forest

    def __init__(self, str text not None, Numbering names not None, bint strict=True):
        if len(text) >> 31:
            raise BracketError("the text is too long to read at once")
        self.text, self.source = text, letters_of(<void *>text)
        self.names, self.strict = names, strict
        # There is at most one tree, word or phrase for each opening bracket.
        cdef Py_ssize_t rows = count_in(self.source, 0, len(text), c"(") + 1
        cdef Py_ssize_t size = 12 * rows * sizeof(int)
        self.memory = PyBytes_FromStringAndSize(NULL, size + self.source.kind * (len(text) + 1))
        cdef int *table = <int *><char *>self.memory
        self.token_bounds, self.phrase_bounds, self.places = table, table + rows, table + 2 * rows
        self.tags, self.labels, self.starts = table + 3 * rows, table + 4 * rows, table + 5 * rows
        self.ends, self.parents = table + 6 * rows, table + 7 * rows
        self.ranges, self.offsets = table + 8 * rows, table + 10 * rows
        self.spaced = <char *>table + size
        self.token_bounds[0] = self.phrase_bounds[0] = 0

    def read(self, int start, int end):
        """Add the trees of `text[start:end]`, or raise `BracketError` and add none of them."""
        if not 0 <= start <= end <= self.source.size:
            raise ValueError("the range lies outside the text")
        cdef int trees = self.trees
        try:
            if self.source.kind == 1:
                self.read_trees(<const uint8_t *>self.source.data, start, end)
            elif self.source.kind == 2:
                self.read_trees(<const uint16_t *>self.source.data, start, end)
            else:
                self.read_trees(<const uint32_t *>self.source.data, start, end)
        except BracketError:
            self.trees = trees
            raise

    cdef str excerpt(self, int start, int end):
        """The text from `start` to the next opening bracket, for a message."""
        return quote(self.text[start:min(end, start + 200)].partition("(")[0].replace(")", " "))

    cdef int read_trees(self, const letter_t *source, int start, int end) except -1:
        cdef int at = skip_between(source, start, end)
        if at < end and source[at] != c"(":
            raise BracketError(f"expected a tree, found {self.excerpt(at, end)}", at)
        while at < end:
            at = self.read_tree(source, at, end)
        return 0

    cdef int read_tree(self, const letter_t *source, int at, int end) except -1:
        """Read from an opening bracket to the next tree's, and return where that is."""
        cdef letter_t *spaced = <letter_t *>self.spaced
        cdef int tree = self.trees, first = self.token_bounds[tree], root = self.phrase_bounds[tree]
        cdef int token = first, phrase = root, above = -1, depth = 0, deepest = MAX_NESTING
        cdef int written = self.ranges[2 * tree - 1] if tree else 0
        cdef int opening, label, label_end, name, size
        cdef uint64_t key
        cdef uint32_t bits
        self.places[tree], self.ranges[2 * tree] = at, written
        while True:
            opening = at
            label = at = skip_blanks(source, at + 1, end)
            key, bits = 1, 0
            while at < end and is_plain(source[at]):
                key, bits = key << 7 | source[at], bits | source[at]
                at += 1
            label_end, at = at, skip_blanks(source, at, end)
            if not is_packed(label_end - label, bits):
                key = key_of(self.source, label, label_end)
            name = self.names.guess(key)
            if name < 0:
                name = self.names.number_of(key, self.source, label, label_end)
            if at == end or source[at] == c"(":
                self.labels[phrase], self.starts[phrase] = name, token - first
                self.parents[phrase], above = above, phrase - root
                phrase += 1
                depth += 1
                if depth > deepest:
                    raise BracketError(f"the tree is nested more than {deepest:,} deep", opening)
            else:
                spaced[written] = c" "
                written += token > first
                size = 0
                while at < end and is_plain(source[at]):
                    spaced[written + size] = source[at]
                    at += 1
                    size += 1
                if not size or at == end or source[at] != c")":
                    while at < end and not is_bracket(source[at]):
                        at += 1
                    word = self.unusual_word(opening, label_end, at, end)
                    for size in range(len(word)):
                        spaced[written + size] = <Py_UCS4>word[size]
                    size = len(word)
                if size:
                    self.tags[token] = name
                    self.offsets[2 * token], self.offsets[2 * token + 1] = written, written + size
                    written += size
                    token += 1
                elif name < NO_LABEL and not depth:
                    self.labels[phrase], self.parents[phrase] = name, -1
                    self.starts[phrase] = self.ends[phrase] = 0
                    phrase += 1
                else:
                    found = quote(f"({self.names.strings[name]})")
                    raise BracketError(f"{found} has no word", opening)
                at = skip_between(source, at + 1, end)
                while at < end and source[at] == c")":
                    if not depth:
                        raise BracketError("a ')' closes nothing", at)
                    self.ends[root + above], above = token - first, self.parents[root + above]
                    depth -= 1
                    at = skip_between(source, at + 1, end)
                if at < end and source[at] != c"(":
                    found = self.excerpt(at, end)
                    raise BracketError(f"the text {found} has no tag or is outside the tree", at)
                if not depth:
                    break
            if at == end:
                cause = f"the tree is not closed: it lacks {depth} ')'"
                raise BracketError(cause, self.places[tree])
        if self.strict:
            self.check_labels(root, phrase, token - first)
        self.ranges[2 * tree + 1] = written
        self.token_bounds[tree + 1], self.phrase_bounds[tree + 1] = token, phrase
        self.trees += 1
        return at

    cdef str unusual_word(self, int opening, int start, int stop, int end):
        """The word, if any, that lies among white space between a tag and the bracket at `stop`."""
        if stop == end or letter_at(self.source, stop) == c"(":
            raise BracketError(f"the word {self.excerpt(start, end)} has no tag", opening)
        word = self.text[start:stop].strip() or self.text[start:stop].strip(SEPARATORS)
        if SEPARATOR.search(word):
            found = quote(self.text[opening:stop + 1])
            raise BracketError(f"{found} has several words under one tag", opening)
        return word

    cdef int check_labels(self, int root, int last, int length) except -1:
        cdef int phrase
        cdef bint wraps = True
        for phrase in range(root, last):
            wraps &= self.labels[phrase] <= NO_LABEL
            wraps &= self.ends[phrase] - self.starts[phrase] == length
            if self.labels[phrase] == NO_LABEL and not wraps:
                cause = "a bracket inside the tree has no label"
                raise BracketError(cause, self.places[self.trees])
        if root < last and self.labels[root] == NO_LABEL:
            self.labels[root] = 0
        return 0

    def tree_places(self):
        """Where each tree starts in the text."""
        return array_of(self.places, self.trees)

    def fields(self):
        """The fields of the forest."""
        cdef int trees = self.trees
        cdef Py_ssize_t tokens = self.token_bounds[trees], phrases = self.phrase_bounds[trees]
        return {
            "names": tuple(self.names.strings),
            "text": self.spaced_text(),
            "token_bounds": array_of(self.token_bounds, trees + 1),
            "phrase_bounds": array_of(self.phrase_bounds, trees + 1),
            "ranges": array_of(self.ranges, 2 * trees).reshape(trees, 2),
            "offsets": array_of(self.offsets, 2 * tokens).reshape(tokens, 2),
            "tags": array_of(self.tags, tokens),
            "labels": array_of(self.labels, phrases),
            "starts": array_of(self.starts, phrases),
            "ends": array_of(self.ends, phrases),
            "parents": array_of(self.parents, phrases),
        }

    cdef str spaced_text(self):
        cdef int letters = self.ranges[2 * self.trees - 1] if self.trees else 0
        return PyUnicode_FromKindAndData(self.source.kind, self.spaced, letters)


cdef array_of(const int *values, Py_ssize_t count):
    copy = PyByteArray_FromStringAndSize(<char *>values, count * sizeof(int))
    return np.frombuffer(copy, np.intc)


def read_one_tree(str text not None):
    """The columns of the only tree of a text. It makes no arrays, as they would take longest."""
    cdef TreeReader reader = TreeReader(text, new_names())
    reader.read(0, len(text))
    if reader.trees != 1:
        raise BracketError(f"expected one tree, found {reader.trees}")
    cdef Columns view = Columns.__new__(Columns)
    view.names, view.text = tuple(reader.names.strings), reader.spaced_text()
    view.language = "english"
    view.data[TOKEN_BOUNDS], view.data[PHRASE_BOUNDS] = reader.token_bounds, reader.phrase_bounds
    view.data[RANGES], view.data[OFFSETS] = reader.ranges, reader.offsets
    view.data[TAGS], view.data[LABELS] = reader.tags, reader.labels
    view.data[STARTS], view.data[ENDS] = reader.starts, reader.ends
    view.data[PARENTS] = reader.parents
    return view.copy(0, 0, reader.token_bounds[1], 0, reader.phrase_bounds[1])
