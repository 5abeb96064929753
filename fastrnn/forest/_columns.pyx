"""A forest's columns as compiled code sees them: cutting trees out, and joining them again."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.buffer cimport PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from fastrnn.forest._output cimport MANY_TOKENS

import numpy as np

# The name, type and shape of a row of each column. `Forest` says what they mean.
LAYOUT = [
    ("token_bounds", "i", ()), ("phrase_bounds", "i", ()),
    ("ranges", "i", (2,)), ("bases", "q", ()), ("scores", "d", ()),
    ("offsets", "i", (2,)), ("tags", "i", ()), ("source_offsets", "q", (2,)),
    ("heads", "i", ()), ("relations", "i", ()), ("universal_tags", "i", ()),
    ("lemma_rules", "i", ()), ("features", "i", ()),
    ("labels", "i", ()), ("starts", "i", ()), ("ends", "i", ()), ("parents", "i", ()),
    ("confidences", "f", ()), ("functions", "i", ()),
]
# The optional columns, and when a join of forests has them.
KEPT_IF_ANY_HAS = {"bases", "functions"}
KEPT_IF_ALL_HAVE = {
    "scores", "source_offsets", "heads", "relations", "universal_tags", "lemma_rules", "features",
    "confidences",
}

cdef dict NUMBERS = {name: column for column, (name, _, _) in enumerate(LAYOUT)}
cdef int[<int>COLUMNS] WIDTHS = [  # how many ints make a row
    np.empty(shape, kind).nbytes // sizeof(int) for _, kind, shape in LAYOUT
]


cdef inline bint holds_names(int column) noexcept nogil:
    return column in (TAGS, RELATIONS, UNIVERSAL_TAGS, LEMMA_RULES, FEATURES, LABELS, FUNCTIONS)


cdef int *address(array, Py_ssize_t ints, str name) except? NULL:
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_C_CONTIGUOUS)
    cdef int *data = <int *>view.buf
    cdef Py_ssize_t size = view.len
    PyBuffer_Release(&view)
    if size != ints * <Py_ssize_t>sizeof(int):
        raise ValueError(f"a forest's {name} are of the wrong type or shape")
    return data


cdef int renumber(int *values, Py_ssize_t count, tuple names, dict ids) except -1:
    """Replace each index into `names` by that name's number in `ids`, which gains new names."""
    cdef Py_ssize_t i
    for i in range(count):
        if values[i] >= 0:
            values[i] = ids.setdefault(names[values[i]], len(ids))
    return 0


cdef inline void shift(int *values, Py_ssize_t count, int step) noexcept:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] += step


cdef inline Py_ssize_t column_size(Columns forest, int column) noexcept nogil:
    """How many ints a column holds."""
    if column < RANGES:
        return forest.trees + 1
    return <Py_ssize_t>WIDTHS[column] * (
        forest.trees if column < OFFSETS else forest.tokens if column < LABELS else forest.phrases
    )


cdef bint indices_fit(Columns forest, Py_ssize_t names, Py_ssize_t letters) noexcept nogil:
    cdef const int *tokens = forest.data[TOKEN_BOUNDS]
    cdef const int *phrases = forest.data[PHRASE_BOUNDS]
    cdef Py_ssize_t i, tree
    cdef int column, least
    cdef bint fits = True
    for column in range(COLUMNS):
        if forest.data[column] and holds_names(column):
            least = -(column == FUNCTIONS)
            for i in range(column_size(forest, column)):
                fits &= least <= forest.data[column][i] < names
    for i in range(0, column_size(forest, OFFSETS), 2):
        fits &= 0 <= forest.data[OFFSETS][i] <= forest.data[OFFSETS][i + 1] <= letters
    fits &= tokens[0] == 0 and tokens[forest.trees] == forest.tokens
    fits &= phrases[0] == 0 and phrases[forest.trees] == forest.phrases
    for tree in range(forest.trees):
        fits &= tokens[tree] <= tokens[tree + 1] and phrases[tree] <= phrases[tree + 1]
    for tree in range(forest.trees if fits else 0):
        for i in range(tokens[tree], tokens[tree + 1]):
            fits &= 0 <= forest.data[RANGES][2 * tree] <= forest.data[OFFSETS][2 * i]
            fits &= forest.data[RANGES][2 * tree + 1] >= forest.data[OFFSETS][2 * i + 1]
        for i in range(phrases[tree], phrases[tree + 1]):
            fits &= 0 <= forest.data[STARTS][i] <= forest.data[ENDS][i]
            fits &= forest.data[ENDS][i] <= tokens[tree + 1] - tokens[tree]
            fits &= -1 <= forest.data[PARENTS][i] < i - phrases[tree]
    return fits


@cython.no_gc
cdef class Columns:
    """Reads a forest's fields in place. The result of `cut` owns one block of memory instead.

    The methods that take a node are for one tree. Phrase i is node i, and word i is node ~i.
    """

    def __init__(self, dict fields not None):
        cdef int column
        self.names, self.text, self.memory = tuple(fields["names"]), fields["text"], fields
        self.language = fields.get("language", "english")
        for name in self.names:
            if not isinstance(name, str):
                raise TypeError(f"a forest's names are strings, and {name!r} is not")
        self.trees = len(fields["token_bounds"]) - 1
        self.tokens, self.phrases = len(fields["tags"]), len(fields["labels"])
        for name, column in NUMBERS.items():
            if (array := fields.get(name)) is not None:
                self.data[column] = address(array, self.size(column), name)
        self.check()

    cdef Py_ssize_t size(self, int column) noexcept:
        return column_size(self, column)

    cdef int check(self) except -1:
        """Make sure that no index leads outside its array."""
        cdef Py_ssize_t names = len(self.names), letters = len(self.text)
        cdef bint fits
        if self.tokens < MANY_TOKENS:
            fits = indices_fit(self, names, letters)
        else:
            with nogil:
                fits = indices_fit(self, names, letters)
        if not fits:
            raise ValueError("a forest has an index that is out of range")
        return 0

    cdef Columns copy(self, int tree, int first, int last, int top, int bottom):
        """One tree's own rows, the tokens [first, last) and the phrases [top, bottom)."""
        cdef Columns part = Columns.__new__(Columns)
        cdef Py_ssize_t total = 0, row
        cdef int column
        part.names, part.text, part.language = self.names, self.text, self.language
        part.trees, part.tokens, part.phrases = 1, last - first, bottom - top
        # Each column starts at an even int, which aligns those of 64 bits.
        for column in range(COLUMNS):
            total += (part.size(column) + 1) & ~1 if self.data[column] else 0
        part.memory = PyBytes_FromStringAndSize(NULL, total * sizeof(int))
        cdef int *free = <int *>PyBytes_AS_STRING(part.memory)
        memset(free, 0, total * sizeof(int))
        for column in range(COLUMNS):
            if self.data[column]:
                row = tree if column < OFFSETS else first if column < LABELS else top
                part.data[column] = free
                memcpy(
                    free, self.data[column] + row * WIDTHS[column], part.size(column) * sizeof(int)
                )
                free += (part.size(column) + 1) & ~1
        part.data[TOKEN_BOUNDS][0] = part.data[PHRASE_BOUNDS][0] = 0
        part.data[TOKEN_BOUNDS][1], part.data[PHRASE_BOUNDS][1] = part.tokens, part.phrases
        return part

    def cut(self, int tree):
        """A copy of one tree, which shares only `names` with the rest."""
        if not 0 <= tree < self.trees:
            raise IndexError(f"there is no tree {tree} among {self.trees}")
        cdef const int *tokens = self.data[TOKEN_BOUNDS] + tree
        cdef const int *phrases = self.data[PHRASE_BOUNDS] + tree
        cdef Columns part = self.copy(tree, tokens[0], tokens[1], phrases[0], phrases[1])
        cdef int start = part.data[RANGES][0]
        part.text = self.text[start:part.data[RANGES][1]]
        shift(part.data[RANGES], 2, -start)
        shift(part.data[OFFSETS], 2 * part.tokens, -start)
        return part

    def subtree(self, int node):
        """A node as a tree of its own, in which a word whose head is outside is a root."""
        if node == 0 or not self.phrases:
            return self
        cdef int first = self.start(node), top = max(node, 0), i
        cdef Columns part = self.copy(
            0, first, self.end(node), top, self.after(node) if node > 0 else 0
        )
        shift(part.data[STARTS], part.phrases, -first)
        shift(part.data[ENDS], part.phrases, -first)
        for i in range(part.phrases):
            part.data[PARENTS][i] = max(part.data[PARENTS][i] - top, -1)
        for i in range(part.tokens if part.data[HEADS] else 0):
            part.data[HEADS][i] -= first
            if not 0 <= part.data[HEADS][i] < part.tokens:
                part.data[HEADS][i] = -1
        part.data[SCORES] = NULL
        if node < 0:
            part.data[CONFIDENCES] = NULL
        return part

    cdef int first_from(self, int position) noexcept:
        """The first phrase that starts at a position or after it. O(log phrases)."""
        cdef int low = 0, high = self.phrases, middle
        while low < high:
            middle = (low + high) // 2
            if self.data[STARTS][middle] < position:
                low = middle + 1
            else:
                high = middle
        return low

    cdef int after(self, int phrase) noexcept:
        """The first phrase that is neither this one nor inside it."""
        return max(self.first_from(self.data[ENDS][phrase]), phrase + 1)

    cpdef int start(self, int node) noexcept:
        return self.data[STARTS][node] if node >= 0 else ~node

    cpdef int end(self, int node) noexcept:
        return self.data[ENDS][node] if node >= 0 else ~node + 1

    cpdef str label(self, int node):
        """A phrase's label with its functions, or a word's tag."""
        if node < 0:
            return self.names[self.data[TAGS][~node]]
        label = self.names[self.data[LABELS][node]]
        if self.data[FUNCTIONS] and self.data[FUNCTIONS][node] >= 0:
            return label + self.names[self.data[FUNCTIONS][node]]
        return label

    def words(self, int first, int last):
        cdef const int *offsets = self.data[OFFSETS]
        cdef Py_ssize_t i
        return [self.text[offsets[2 * i]:offsets[2 * i + 1]] for i in range(first, last)]

    def tags(self, int first, int last):
        cdef int i
        return [self.label(~i) for i in range(first, last)]

    def spans(self):
        """The (label, start, end) of each phrase."""
        cdef int i
        return [(self.label(i), self.start(i), self.end(i)) for i in range(self.phrases)]

    def children(self, int node):
        """The nodes just under one, from left to right."""
        cdef int position = self.start(node), inner = node + 1
        children = []
        while node >= 0 and position < self.end(node):
            if inner < self.phrases and self.start(inner) == position:
                children.append(inner)
                position, inner = self.end(inner), self.after(inner)
            else:
                children.append(~position)
                position += 1
        return children

    def parent(self, int node):
        """The phrase just above a node, or -1."""
        if node >= 0:
            return self.data[PARENTS][node]
        cdef int phrase = self.first_from(~node + 1) - 1
        while phrase >= 0 and self.end(phrase) <= ~node:
            phrase = self.data[PARENTS][phrase]
        return phrase

    def preorder(self, int node):
        """A node and all below it."""
        cdef int position, inner = node + 1
        nodes = [node]
        for position in range(self.start(node), self.end(node) if node >= 0 else 0):
            while inner < self.phrases and self.start(inner) == position:
                nodes.append(inner)
                inner += 1
            nodes.append(~position)
        return nodes

    cdef object value(self, int column, Py_ssize_t index):
        if column == SCORES:
            return (<double *>self.data[column])[index]
        if column == CONFIDENCES:
            return (<float *>self.data[column])[index]
        if column == BASES or column == SOURCE_OFFSETS:
            return (<int64_t *>self.data[column])[index]
        return self.data[column][index]

    def item(self, str name, Py_ssize_t index):
        """One number of a flattened column, or None if there is no such column."""
        cdef int column = NUMBERS[name]
        return self.value(column, index) if self.data[column] else None

    def items(self, str name):
        """All the numbers of a flattened column, or None if there is no such column."""
        cdef int column = NUMBERS[name]
        cdef Py_ssize_t i, count = self.size(column)
        if column == SCORES or column == BASES or column == SOURCE_OFFSETS:
            count //= 2
        return [self.value(column, i) for i in range(count)] if self.data[column] else None

    def pack(self):
        """One tree as plain values, for a pickle. They are the arguments of `unpack`."""
        cdef Columns own = self.copy(0, 0, self.tokens, 0, self.phrases)
        cdef dict ids = {}
        cdef list present = []
        cdef int column
        for name, column in NUMBERS.items():
            if own.data[column]:
                present.append(name)
                if holds_names(column):
                    renumber(own.data[column], own.size(column), self.names, ids)
        layout = " ".join(present)
        return self.text, self.language, tuple(ids), own.tokens, own.phrases, layout, own.memory


def unpack(str text, str language, tuple names, int tokens, int phrases, str layout, bytes memory):
    """One tree, over memory that holds the columns that `layout` names, in that order.

    The numbers are little-endian, and each column is padded to a multiple of eight bytes.
    """
    cdef Columns tree = Columns.__new__(Columns)
    cdef Py_ssize_t used = 0
    cdef int column
    tree.text, tree.language, tree.names, tree.memory = text, language, names, memory
    tree.trees, tree.tokens, tree.phrases = 1, tokens, phrases
    for name in layout.split():
        column = NUMBERS[name]
        tree.data[column] = <int *>PyBytes_AS_STRING(memory) + used
        used += (tree.size(column) + 1) & ~1
    if min(tokens, phrases) < 0 or used * <Py_ssize_t>sizeof(int) != len(memory):
        raise ValueError("a pickled tree's columns are of the wrong size")
    tree.check()
    return tree


def from_lists(dict fields):
    """One tree, from its fields with a flat list for each column. `parents` may be left out."""
    arrays = {
        name: np.array(fields[name], kind)
        for name, kind, _ in LAYOUT if fields.get(name) is not None
    }
    if "parents" not in arrays:
        arrays["parents"] = find_parents(
            arrays["token_bounds"], arrays["phrase_bounds"], arrays["starts"], arrays["ends"]
        )[0]
    return Columns(fields | arrays).cut(0)


def join(list parts):
    """The fields of one forest that has the trees of all, and only the names that they use."""
    cdef Columns part, whole = Columns.__new__(Columns)
    cdef Py_ssize_t count, letters = 0, tokens = 0, phrases = 0
    cdef int column, holders, step
    cdef int *out
    cdef dict ids = {}
    for part in parts:
        whole.trees += part.trees
        tokens += part.tokens
        phrases += part.phrases
        letters += len(part.text)
    if max(letters, tokens, phrases) >> 31:
        raise OverflowError("a forest holds less than 2 ** 31 characters")
    whole.tokens, whole.phrases = tokens, phrases
    fields = {"text": "".join([part.text for part in parts])}
    for part in parts:
        if part.language != "english":
            fields["language"] = part.language
    for column, (name, kind, shape) in enumerate(LAYOUT):
        holders = 0
        for part in parts:
            holders += part.data[column] != NULL
        if name in KEPT_IF_ALL_HAVE and holders < max(len(parts), 1):
            continue
        if name in KEPT_IF_ANY_HAS and not holders:
            continue
        rows = whole.size(column) // WIDTHS[column]
        fields[name] = np.full((rows, *shape), -(column == FUNCTIONS), kind)
        out, step = address(fields[name], whole.size(column), name), 0
        for part in parts:
            count = part.size(column)
            if part.data[column]:
                memcpy(out, part.data[column], count * sizeof(int))
            if column < RANGES:
                shift(out, count, step)
                count -= 1
                step = out[count]
            elif column == RANGES or column == OFFSETS:
                shift(out, count, step)
                step += len(part.text)
            elif holds_names(column):
                renumber(out, count, part.names, ids)
            out += count
    return fields | {"names": tuple(ids)}


def find_parents(
    const int[::1] token_bounds, const int[::1] phrase_bounds,
    const int[::1] starts, const int[::1] ends,
):
    """The phrase just above each phrase, and above each word: counted from the root, or -1."""
    cdef Py_ssize_t tree, trees = token_bounds.shape[0] - 1
    arrays = np.full(starts.shape[0], -1, np.intc), np.empty(token_bounds[trees], np.intc)
    cdef int[::1] of_phrase = arrays[0], of_word = arrays[1]
    cdef int root, phrase, position, above
    with nogil:
        for tree in range(trees):
            root = phrase = phrase_bounds[tree]
            above = -1
            for position in range(token_bounds[tree + 1] - token_bounds[tree]):
                while above >= 0 and ends[root + above] <= position:
                    above = of_phrase[root + above]
                while phrase < phrase_bounds[tree + 1] and starts[phrase] == position:
                    of_phrase[phrase], above = above, phrase - root
                    phrase += 1
                of_word[token_bounds[tree] + position] = above
    return arrays
