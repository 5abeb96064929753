"""Attaches punctuation as the guidelines require: as leaves, by arcs that cross no other arc."""

import numpy as np


cdef class Punctuation:
    """Buffers for trees of up to `longest` words. It is not thread-safe.

    The arcs of other words are accepted first, and then those of the marks, from left to right.
    `leftmost` and `rightmost` hold the farthest words to which accepted arcs join each word. A
    mark can always be attached, to its neighbour or to the head of the mark before it.
    """

    def __init__(self, int longest):
        self.leftmost, self.rightmost = np.empty((2, longest), np.intc)

    cdef void start(self, int *heads, const uint8_t *is_punctuation, int words) noexcept nogil:
        """Take a tree whose root is its own head, and give each mark's dependents to its head."""
        cdef int word
        self.heads, self.is_punctuation, self.words = heads, is_punctuation, words
        for word in range(words):
            self.leftmost[word] = -1 if heads[word] == word else word
            self.rightmost[word] = word
        for word in range(words):
            while self.is_mark(heads[word]):
                heads[word] = heads[heads[word]]
            if not self.is_mark(word):
                self.accept(word)

    cdef int next_crossing(self, int first) noexcept nogil:
        """Accept the arcs of marks from `first` on, up to one that crosses. Return that, or -1."""
        cdef int word
        for word in range(first, self.words):
            if self.is_mark(word):
                if self.crosses(word, self.heads[word]):
                    return word
                self.accept(word)
        return -1

    cdef void reattach(self, int mark, const float *scores) noexcept nogil:
        """Give a mark the head with the highest score among those that cause no crossing."""
        cdef int head, best = -1
        for head in range(self.words):
            if not self.is_mark(head) and (best < 0 or scores[head] > scores[best]):
                if not self.crosses(mark, head):
                    best = head
        self.heads[mark] = best
        self.accept(mark)

    cdef bint is_mark(self, int word) noexcept nogil:
        return self.is_punctuation[word] and self.heads[word] != word

    cdef void accept(self, int word) noexcept nogil:
        cdef int left = min(word, self.heads[word]), right = max(word, self.heads[word])
        self.rightmost[left] = max(self.rightmost[left], right)
        self.leftmost[right] = min(self.leftmost[right], left)

    cdef bint crosses(self, int mark, int head) noexcept nogil:
        cdef int left = min(mark, head), right = max(mark, head), word
        for word in range(left + 1, right):
            if self.leftmost[word] < left or self.rightmost[word] > right:
                return True
        return False
