"""Writes the lines of CoNLL-U from the columns of a forest."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, strlen

from fastrnn.forest._columns cimport Letters, is_blank, letter_at, letters_of

import numpy as np

from fastrnn.base.arrays import bounds_of
from fastrnn.forest.lemmas import apply_rule


cdef enum:
    # The most bytes that a word's lines, or a sentence's comment, take besides words and names.
    LINE_BYTES = 128
    REPLACEMENT = 0xFFFD


cdef struct Rule:
    int drop  # or -1 if the suffix is the whole lemma
    bint lower
    int suffix  # where it starts in the rule's name


cdef inline char *put(char *out, const char *text) noexcept nogil:
    cdef size_t size = strlen(text)
    memcpy(out, text, size)
    return out + size


cdef inline char *put_number(char *out, unsigned int number) noexcept nogil:
    if number >= 10:
        out = put_number(out, number // 10)
    out[0] = c"0" + number % 10
    return out + 1


cdef inline char *put_letters(char *out, Letters text, int start, int end) noexcept nogil:
    """Write part of a text as UTF-8, without its white space."""
    cdef uint32_t letter
    cdef int place, tail, i
    for place in range(start, end):
        letter = letter_at(text, place)
        if c" " < letter < 0x7F:
            out[0] = letter
            out += 1
        elif not is_blank(letter):
            # A terminal would act on a control character, and half a surrogate pair has no UTF-8.
            if letter < 0xA0 or 0xD800 <= letter < 0xE000:
                letter = REPLACEMENT
            tail = 1 if letter < 0x800 else 2 if letter < 0x10000 else 3
            out[0] = <char>(0xFF80 >> tail | letter >> 6 * tail)
            for i in range(1, tail + 1):
                out[i] = <char>(0x80 | letter >> 6 * (tail - i) & 0x3F)
            out += tail + 1
    return out


cdef inline char *or_underscore(char *start, char *end) noexcept nogil:
    """End a field, which must not be empty."""
    return put(end, b"_") if start == end else end


cdef inline bint is_latin(uint32_t letter) noexcept nogil:
    return c"a" <= letter | 0x20 <= c"z"


@cython.final
cdef class Lines:
    """The columns of a forest, and its names as UTF-8. The last name stands for an absent value."""

    cdef object forest
    cdef bytes name_bytes
    cdef const char *names
    cdef const int[::1] name_bounds, heads, tags, relations, universal_tags, features, lemma_rules
    cdef const int[:, ::1] offsets, rules
    cdef const uint8_t[::1] is_punctuation
    cdef Letters text

    def __init__(self, forest, names):
        encoded = [name.encode() for name in [*names, "_"]]
        self.name_bytes, self.name_bounds = b"".join(encoded), bounds_of(list(map(len, encoded)))
        self.forest, self.names = forest, self.name_bytes
        self.text = letters_of(<void *>forest.text)
        self.offsets, self.heads, self.tags = forest.offsets, forest.heads, forest.tags
        self.relations, self.universal_tags = forest.relations, forest.universal_tags
        self.is_punctuation = forest.named("PUNCT".__eq__)
        absent = np.full(len(forest.tags), len(names), np.intc)
        self.features = absent if forest.features is None else forest.features
        self.lemma_rules = absent if forest.lemma_rules is None else forest.lemma_rules
        rules = np.full((len(encoded), 3), (-1, False, 0), np.intc)
        if forest.lemma_rules is not None:
            for rule in np.flatnonzero(np.bincount(forest.lemma_rules)).tolist():
                if names[rule].startswith("="):
                    rules[rule] = -1, False, 1
                else:
                    case, drop, _ = names[rule].split(":", 2)
                    rules[rule] = int(drop), case == "l", len(case) + len(drop) + 2
        self.rules = rules

    cdef int64_t most_bytes(self) noexcept:
        cdef int64_t size = 0
        cdef int word
        for word in range(self.offsets.shape[0]):
            # A word is written up to four times, in up to four bytes a letter.
            size += LINE_BYTES + 16 * <int64_t>(self.offsets[word, 1] - self.offsets[word, 0])
            size += self.size_of(self.tags[word]) + self.size_of(self.universal_tags[word])
            size += self.size_of(self.relations[word]) + self.size_of(self.features[word])
            size += self.size_of(self.lemma_rules[word])
        return size

    cdef inline int size_of(self, int name) noexcept nogil:
        return self.name_bounds[name + 1] - self.name_bounds[name]

    cdef inline char *put_name(self, char *out, int name, int skipped) noexcept nogil:
        memcpy(out, self.names + self.name_bounds[name] + skipped, self.size_of(name) - skipped)
        return out + self.size_of(name) - skipped

    cdef inline char *put_form(self, char *out, int word) noexcept nogil:
        return or_underscore(
            out, put_letters(out, self.text, self.offsets[word, 0], self.offsets[word, 1])
        )

    cdef char *put_lemma(self, char *out, int word) except NULL nogil:
        """The twin of `apply_rule`, to which it leaves the lowering of letters outside ASCII."""
        cdef int name = self.lemma_rules[word], start = self.offsets[word, 0]
        cdef int end = self.offsets[word, 1], place
        cdef const Rule *rule = <const Rule *>&self.rules[name, 0]
        cdef char *field = out
        cdef uint32_t letter
        if rule.drop < 0:
            return or_underscore(field, self.put_name(out, name, rule.suffix))
        if rule.lower:
            for place in range(start, end):
                letter = letter_at(self.text, place)
                # Curly quotes and dashes, which are common, have no case.
                if letter >= 0x80 and not 0x2000 <= letter < 0x2070:
                    with gil:
                        lemma = apply_rule(self.forest.names[name], self.forest.text[start:end])
                        out = put_letters(out, letters_of(<void *>lemma), 0, len(lemma))
                    return or_underscore(field, out)
        out = put_letters(out, self.text, start, end - rule.drop * (rule.drop < end - start))
        for place in range(out - field if rule.lower else 0):
            field[place] += (c"a" - c"A") * (c"A" <= field[place] <= c"Z")
        if rule.drop < end - start:
            out = self.put_name(out, name, rule.suffix)
        return or_underscore(field, out)

    cdef inline bint touches(self, int word) noexcept nogil:
        """Whether a word starts where the one before it ends."""
        return self.offsets[word - 1, 1] == self.offsets[word, 0]

    cdef bint is_clitic(self, int word) noexcept nogil:
        """Whether a word belongs to the token before it, as in "do|n't", "Ann|'s" or "can|not"."""
        cdef int start = self.offsets[word, 0], end = self.offsets[word, 1]
        if not self.touches(word) or start == end or start == self.offsets[word - 1, 0]:
            return False
        if (
            self.is_punctuation[self.universal_tags[word - 1]]
            or self.is_punctuation[self.universal_tags[word]]
        ):
            return False
        cdef uint32_t first = letter_at(self.text, start), before = letter_at(self.text, start - 1)
        if first == c"'" or first == 0x2019:
            return end - start > 1 or is_latin(before)
        return is_latin(first) and is_latin(before)

    cdef char *put_word(self, char *out, int word, int first) except NULL nogil:
        """All of a word's fields but the last."""
        out = put(put_number(out, word - first + 1), b"\t")
        out = put(self.put_form(out, word), b"\t")
        out = put(self.put_lemma(out, word), b"\t")
        out = put(self.put_name(out, self.universal_tags[word], 0), b"\t")
        out = put(self.put_name(out, self.tags[word], 0), b"\t")
        out = put(self.put_name(out, self.features[word], 0), b"\t")
        out = put(put_number(out, self.heads[word] + 1), b"\t")
        return put(self.put_name(out, self.relations[word], 0), b"\t_\t")

    cdef char *put_sentence(
        self, char *out, int first, int last, bint touches_next, bint joins_clitics
    ) except NULL nogil:
        cdef int word, start = first, end
        cdef bint no_space
        out = put(out, b"# text =")
        for word in range(first, last):
            if word == first or not self.touches(word):
                out = put(out, b" ")
            out = self.put_form(out, word)
        out = put(out, b"\n")
        while start < last:
            end = start + 1
            while joins_clitics and end < last and self.is_clitic(end):
                end += 1
            no_space = self.touches(end) if end < last else touches_next
            if end == start + 1:
                out = self.put_word(out, start, first)
            else:
                out = put(put_number(out, start - first + 1), b"-")
                out = put(put_number(out, end - first), b"\t")
                for word in range(start, end):
                    out = self.put_form(out, word)
                out = put(out, b"\t_\t_\t_\t_\t_\t_\t_\t")
            out = put(out, b"SpaceAfter=No\n") if no_space else put(out, b"_\n")
            for word in range(start, end if end > start + 1 else start):
                out = put(self.put_word(out, word, first), b"_\n")
            start = end
        return put(out, b"\n")


def write_sentences(forest, names, const uint8_t[::1] touches_next, bint joins_clitics):
    """Each tree's lines from its `text` comment on, or nothing for a tree with no words.

    `names` are the forest's, without white space. `touches_next` says of each tree whether the
    next one follows it with no space. With `joins_clitics`, clitics form multiword tokens.
    """
    cdef Lines lines = Lines(forest, names)
    cdef const int[::1] bounds = forest.token_bounds
    cdef int tree, trees = len(forest)
    cdef unsigned char[::1] buffer = np.empty(lines.most_bytes() + LINE_BYTES * trees + 1, np.uint8)
    cdef int64_t[::1] ends = np.zeros(trees + 1, np.int64)
    cdef char *begin = <char *>&buffer[0]
    cdef char *out = begin
    with nogil:
        for tree in range(trees):
            if bounds[tree] < bounds[tree + 1]:
                out = lines.put_sentence(
                    out, bounds[tree], bounds[tree + 1], touches_next[tree], joins_clitics
                )
            ends[tree + 1] = out - begin
    return [begin[ends[tree] : ends[tree + 1]] for tree in range(trees)]
