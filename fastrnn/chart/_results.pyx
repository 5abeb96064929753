"""The trees of one request: kept segment by segment as they are found, then laid out as columns."""

cimport cython
from libc.string cimport memset

import numpy as np

from fastrnn.chart._marks cimport find_pairs, keep_pairs_together
from fastrnn.text._words cimport Text, check_offsets, text_of


cdef enum:  # the rows of the array that holds four columns of a Forest
    LABELS, STARTS, ENDS, PARENTS


cdef int check_bounds(const int[::1] bounds, Py_ssize_t tokens) except -1:
    cdef Py_ssize_t i, last = bounds.shape[0] - 1
    cdef bint fit = last >= 0 and bounds[0] == 0 and bounds[last] == tokens
    for i in range(last):
        fit &= bounds[i] <= bounds[i + 1]
    if not fit:
        raise ValueError("the bounds do not fit the tokens")
    return 0


cdef bint same_phrases(const Phrase *a, const Phrase *b, int count) noexcept nogil:
    cdef int i
    for i in range(count):
        if a[i].name != b[i].name or a[i].start != b[i].start or a[i].end != b[i].end:
            return False
    return True


@cython.final
cdef class Results:
    """`tokens` is a `Tokens`, and `segments` the token bounds of the runs that get a chart each.

    `required` is None or has a row (start, end) for each required phrase, sorted by start. Tokens
    are counted from the first of the request.
    """

    def __init__(self, tokens, segments, required, bint paired_marks):
        cdef str text = tokens[0]
        cdef const int[:, ::1] offsets = tokens[1]
        cdef Py_ssize_t count = offsets.shape[0], s
        cdef Text letters = text_of(text)
        self.sentence_bounds, self.segment_bounds, self.required = tokens[2], segments, required
        check_offsets(text, offsets)
        check_bounds(self.sentence_bounds, count)
        check_bounds(self.segment_bounds, count)
        self.tag_view = self.tags = np.empty(count, np.int32)
        self.mark_buffer, self.segment_buffer = Buffer(), Buffer()
        self.parse_buffer, self.phrase_buffer = Buffer(), Buffer()
        cdef size_t size = self.segment_bounds.shape[0] * sizeof(Segment)
        self.segments = <Segment *>self.segment_buffer.reserve(size)
        memset(self.segments, 0, size)
        self.phrases = <Phrase *>self.phrase_buffer.reserve(count * sizeof(Phrase))
        if paired_marks and count:
            self.marks = <Mark *>self.mark_buffer.reserve(count * sizeof(Mark))
            with nogil:
                for s in range(self.sentence_bounds.shape[0] - 1):
                    find_pairs(
                        letters, &offsets[0, 0], self.sentence_bounds[s],
                        self.sentence_bounds[s + 1], self.marks,
                    )

    cdef Py_ssize_t first_required(self, int token) noexcept nogil:
        """How many of the required phrases start before this token."""
        cdef Py_ssize_t low = 0, high = 0 if self.required is None else self.required.shape[0]
        while low < high:
            if self.required[(low + high) // 2, 0] < token:
                low = (low + high) // 2 + 1
            else:
                high = (low + high) // 2
        return low

    cdef Phrase *reserve_phrases(self, int phrases) except NULL nogil:
        """Where to write the next tree's phrases, in preorder and without its root."""
        self.parses = <Parse *>self.parse_buffer.grow((self.parse_count + 1) * sizeof(Parse))
        self.phrases = <Phrase *>self.phrase_buffer.grow(
            (self.phrase_count + phrases) * sizeof(Phrase)
        )
        return self.phrases + self.phrase_count

    cdef bint keep(self, int segment, int phrases, float score) noexcept nogil:
        """Keep the tree just written, unless it is a repeat. A segment's trees come together."""
        cdef Phrase *written = self.phrases + self.phrase_count
        cdef Segment *own = self.segments + segment
        cdef const Parse *other
        cdef int i
        if self.marks:
            phrases = keep_pairs_together(
                written, phrases, self.marks, self.segment_bounds[segment],
                self.segment_bounds[segment + 1],
            )
        for i in range(own.count):
            other = self.parses + own.first + i
            if other.count == phrases and same_phrases(
                self.phrases + other.first, written, phrases
            ):
                return False
        own.first = self.parse_count - own.count
        own.count += 1
        self.parses[self.parse_count] = Parse(self.phrase_count, phrases, score)
        self.parse_count += 1
        self.phrase_count += phrases
        return True

    cdef inline int segments_until(self, int segment, int token) noexcept nogil:
        """The first segment, from this one on, that starts at the token or later."""
        while self.segment_bounds[segment] < token:
            segment += 1
        return segment

    def columns(self, int root, bint with_owners, bint with_probabilities):
        """The trees in the order of their sentences, each under a root with this name.

        Returns `phrase_bounds`; an array whose rows are `labels`, `starts`, `ends` and `parents`;
        `scores`; `owners` or None; and None or the probabilities of each phrase's span and label,
        of shape (phrases, 2). A sentence of several segments has one tree, in which their best
        trees stand side by side.
        """
        cdef Py_ssize_t sentences = self.sentence_bounds.shape[0] - 1
        cdef Py_ssize_t most = sentences + (self.parse_count if with_owners else 0)
        bounds_array, score_array = np.empty(most + 1, np.int32), np.empty(most, np.float64)
        table_array = np.empty((4, self.phrase_count + most), np.int32)
        cdef int[::1] bounds = bounds_array, owners = None
        cdef int[:, ::1] table = table_array
        cdef double[::1] scores = score_array
        cdef float[:, ::1] probabilities = None
        if with_owners:
            owners = np.empty(most, np.int32)
        if with_probabilities:
            probabilities = np.ones((table.shape[1], 2), np.float32)
        cdef const Parse *parse
        cdef const Phrase *phrase
        cdef int s, first, last = 0, start, end, rank, ranks, segment, i, top, above
        cdef int tree = 0, row = 0
        with nogil:
            for s in range(sentences):
                start, end = self.sentence_bounds[s], self.sentence_bounds[s + 1]
                last = self.segments_until(last, end)
                first = last
                while first and self.segment_bounds[first] > start:
                    first -= 1
                ranks = self.segments[first].count if with_owners and last - first == 1 else 1
                for rank in range(ranks):
                    top = bounds[tree] = row
                    scores[tree] = 0
                    table[LABELS, row], table[PARENTS, row] = root, -1
                    table[STARTS, row], table[ENDS, row] = 0, end - start
                    row += 1
                    for segment in range(first, last):
                        parse = self.parses + self.segments[segment].first + rank
                        scores[tree] += parse.score
                        for i in range(parse.count):
                            phrase, above = self.phrases + parse.first + i, row - 1
                            while table[ENDS, above] <= phrase.start - start:
                                above = top + table[PARENTS, above]
                            table[LABELS, row], table[PARENTS, row] = phrase.name, above - top
                            table[STARTS, row] = phrase.start - start
                            table[ENDS, row] = phrase.end - start
                            if with_probabilities:
                                probabilities[row, 0] = phrase.span_probability
                                probabilities[row, 1] = phrase.label_probability
                            row += 1
                    if with_owners:
                        owners[tree] = s
                    tree += 1
            bounds[tree] = row
        return (
            bounds_array[:tree + 1],
            table_array[:, :row],
            score_array[:tree],
            np.asarray(owners[:tree]) if with_owners else None,
            np.asarray(probabilities[:row]) if with_probabilities else None,
        )
