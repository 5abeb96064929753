"""Some trees of a forest as linked nodes, and the rows of look-up tables that describe them."""

from fastrnn.forest._columns cimport Letters, letter_at, letters_of

import numpy as np


cdef class LinkedTrees:
    """The trees `first` to `last` of a forest. `symbols` has a number for each of its names.

    The first `words` nodes are the words and the rest the phrases, each in the forest's order.
    Node `size` stands for no node: its symbol is 0 and its links lead to itself. Symbols are less
    than `count`.
    """

    def __init__(self, forest, int first, int last, const int[::1] symbols, int count):
        cdef const int[::1] token_bounds = forest.token_bounds[first : last + 1]
        cdef const int[::1] phrase_bounds = forest.phrase_bounds[first : last + 1]
        cdef const int[::1] tags = forest.tags, labels = forest.labels
        cdef const int[::1] starts = forest.starts, ends = forest.ends
        self.trees, self.symbols, self.bounds = last - first, count, token_bounds
        self.text = forest.text
        self.offsets = forest.offsets[token_bounds[0] : token_bounds[self.trees]]
        self.words = token_bounds[self.trees] - token_bounds[0]
        self.size = self.words + phrase_bounds[self.trees] - phrase_bounds[0]
        cdef unsigned char[::1] memory = np.empty((self.size + 1) * sizeof(Node), np.uint8)
        self.memory, self.nodes = memory, <Node *>&memory[0]
        cdef Node *nodes = self.nodes
        cdef int none = self.size, shift = self.words - phrase_bounds[0]
        cdef int tree, base, word, phrase, above
        with nogil:
            nodes[none] = Node(0, 0, 0, none, none, none, none, none)
            for tree in range(self.trees):
                base = token_bounds[tree] - token_bounds[0]
                for phrase in range(phrase_bounds[tree], phrase_bounds[tree + 1]):
                    nodes[shift + phrase] = Node(
                        symbols[labels[phrase]], base + starts[phrase], base + ends[phrase],
                        none, none, none, none, none,
                    )
                phrase, above = shift + phrase_bounds[tree], none
                for word in range(base, token_bounds[tree + 1] - token_bounds[0]):
                    while phrase < shift + phrase_bounds[tree + 1] and nodes[phrase].start == word:
                        self.add_child(above, phrase)
                        above = phrase
                        phrase += 1
                    nodes[word] = Node(
                        symbols[tags[token_bounds[0] + word]], word, word + 1,
                        none, none, none, none, none,
                    )
                    self.add_child(above, word)
                    while nodes[above].end == word + 1:
                        above = nodes[above].parent

    cdef void add_child(self, int parent, int child) noexcept nogil:
        cdef Node *above = &self.nodes[parent]
        if parent == self.size:
            return
        self.nodes[child].parent, self.nodes[child].previous = parent, above.last_child
        if above.last_child == self.size:
            above.first_child = child
        else:
            self.nodes[above.last_child].next = child
        above.last_child = child

    def pieces(self, int longest):
        """The word bounds of the trees that are not empty, cut into pieces of at most `longest`.

        A cut falls as late as it can between two children of the root.
        """
        result = np.zeros(self.words + 1, np.intc)
        cdef int[::1] bounds = result
        cdef int count = 0, tree, end, node
        for tree in range(self.trees):
            end = self.bounds[tree + 1] - self.bounds[0]
            while bounds[count] < end:
                bounds[count + 1] = node = min(end, bounds[count] + longest)
                if node < end:
                    while self.nodes[self.nodes[node].parent].parent != self.size:
                        node = self.nodes[node].parent
                    if self.nodes[node].start > bounds[count]:
                        bounds[count + 1] = self.nodes[node].start
                count += 1
        return result[: count + 1]

    def contexts(self, bint of_phrases):
        """Rows for the symbols around each word, shape (words, 7), or phrase, shape (phrases, 9).

        They are its own, its siblings' on either side, its parent's, those of its parent's
        siblings and parent, and those of a phrase's first and last child.
        """
        cdef int first = self.words if of_phrases else 0, step = self.symbols, i
        cdef int count = self.size - self.words if of_phrases else self.words
        result = np.empty((count, 9 if of_phrases else 7), np.intc)
        cdef int[:, ::1] rows = result
        cdef const Node *nodes = self.nodes
        cdef const Node *node
        cdef const Node *parent
        with nogil:
            for i in range(count):
                node = &nodes[first + i]
                parent = &nodes[node.parent]
                rows[i, 0] = node.symbol
                rows[i, 1] = step + nodes[node.previous].symbol
                rows[i, 2] = 2 * step + nodes[node.next].symbol
                rows[i, 3] = 3 * step + parent.symbol
                rows[i, 4] = 4 * step + nodes[parent.previous].symbol
                rows[i, 5] = 5 * step + nodes[parent.next].symbol
                rows[i, 6] = 6 * step + nodes[parent.parent].symbol
                if of_phrases:
                    rows[i, 7] = 7 * step + nodes[node.first_child].symbol
                    rows[i, 8] = 8 * step + nodes[node.last_child].symbol
        return result

    def phrase_words(self):
        """The three words that each phrase reads: its first, its parent's first and its key word.

        The key word is that of the first child if that has the phrase's label, and otherwise that
        of the last child: "morning" in "on the morning of the race". Returns two arrays of shape
        (phrases, 3), with -1 for a root: 3 * word + role, and hashed rows for the word's spelling
        with its role and the phrase's label.
        """
        cdef int count = self.size - self.words, i, role, child, word
        arrays = np.full((2, count, 3), -1, np.intc)
        cdef int[:, ::1] places = arrays[0], rows = arrays[1]
        cdef const uint32_t[::1] spellings = self.spellings()
        cdef const Node *node
        cdef int words[3]
        with nogil:
            for i in range(count - 1, -1, -1):
                node = &self.nodes[self.words + i]
                if node.parent == self.size:
                    continue
                child = node.first_child
                if self.nodes[child].symbol != node.symbol:
                    child = node.last_child
                words[0], words[1] = node.start, self.nodes[node.parent].start
                words[2] = child if child < self.words else places[child - self.words, 2] // 3
                for role in range(3):
                    word = words[role]
                    places[i, role] = 3 * word + role
                    rows[i, role] = bucket(role, spellings[word], node.symbol, 0, 0)
        return arrays[0], arrays[1]

    cdef spellings(self):
        """The FNV-1a hash of each word, with the capitals A to Z lowered and every digit as 0."""
        result = np.empty(self.words, np.uint32)
        cdef uint32_t[::1] hashes = result
        cdef Letters text = letters_of(<void *>self.text)
        cdef int word, place
        cdef uint32_t state, letter
        with nogil:
            for word in range(self.words):
                state = 2166136261U
                for place in range(self.offsets[word, 0], self.offsets[word, 1]):
                    letter = letter_at(text, place)
                    letter += (c"a" - c"A") * (c"A" <= letter <= c"Z")
                    state = (state ^ (c"0" if c"0" <= letter <= c"9" else letter)) * 16777619U
                hashes[word] = state
        return result

    def branches(self):
        """Hashed rows for each node's place under its parent, shape (size, 4)."""
        result = np.empty((self.size, 4), np.intc)
        cdef int[:, ::1] rows = result
        cdef const Node *nodes = self.nodes
        cdef const Node *parent
        cdef int i, own
        with nogil:
            for i in range(self.size):
                own, parent = nodes[i].symbol, &nodes[nodes[i].parent]
                rows[i, 0] = bucket(
                    0, parent.symbol, own, parent.first_child == i, parent.last_child == i
                )
                rows[i, 1] = bucket(1, parent.symbol, own, nodes[nodes[i].previous].symbol, 0)
                rows[i, 2] = bucket(2, parent.symbol, own, nodes[nodes[i].next].symbol, 0)
                rows[i, 3] = bucket(
                    3, parent.symbol, own,
                    nodes[parent.first_child].symbol, nodes[parent.last_child].symbol,
                )
        return result

    def joints(self, const int[::1] heads):
        """Rows for where each word meets its head, shape (words, 4). A root is its own head.

        They are the symbols of the lowest phrase over both; of its child over the word, with
        separate rows for a head to the left and to the right; of its child over the head; and of
        the first child of the child over the word. A root has -1 for each.
        """
        if heads.shape[0] != self.words:
            raise ValueError("there must be a head for each word")
        result = np.full((self.words, 4), -1, np.intc)
        cdef int[:, ::1] rows = result
        cdef const Node *nodes = self.nodes
        cdef int word, head, own, other, parent, step = self.symbols
        for word in range(self.words):
            own, other, head, parent = word, heads[word], heads[word], nodes[word].parent
            if head == word:
                continue
            while not nodes[parent].start <= head < nodes[parent].end:
                if parent == self.size:
                    raise ValueError(f"the head of word {word} is outside its tree")
                own, parent = parent, nodes[parent].parent
            while nodes[other].parent != parent:
                other = nodes[other].parent
            rows[word, 0] = nodes[parent].symbol
            rows[word, 1] = (1 if head < word else 2) * step + nodes[own].symbol
            rows[word, 2] = 3 * step + nodes[other].symbol
            rows[word, 3] = 4 * step + nodes[nodes[own].first_child].symbol
        return result
