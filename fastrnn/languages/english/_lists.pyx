"""The lists in `words`, as a hash table that can be read without the GIL."""

from libc.stdlib cimport calloc, free

from fastrnn.text._skeleton cimport among, is_space, is_upper

from fastrnn.languages.english import words as english


cdef class WordTable:
    """Maps words to their roles. It has 2 ** `bits` slots, and at most half may be used."""

    def __cinit__(self, int bits):
        self.bits, self.slots = bits, <Slot*>calloc(1 << bits, sizeof(Slot))
        if self.slots == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.slots)

    cdef Slot* claim(self, const byte* word, int length) except NULL:
        """A word's slot, which is new if the word is."""
        cdef uint64_t key
        cdef Slot* slot = find_slot(self, word, length, &key)
        self.count += slot.key == 0
        if 2 * self.count > 1 << self.bits:
            raise ValueError("the word table is full")
        slot.key = key
        return slot

    cdef int add(self, int role, words) except -1:
        cdef Slot* slot
        for word in words:
            slot = self.claim(word, len(word))
            slot.roles |= role
        return 0

    cdef int add_vocabulary(self) except -1:
        """Add what `words.vocabulary` holds. Its file is read here, which is ten times as fast."""
        cdef bytes listed = english.VOCABULARY_FILE.read_bytes()
        cdef const byte* word = listed
        cdef Slot* slot
        cdef int length
        while word[0]:
            length = 0
            while not is_space(word[length]):
                length += 1
            if length:
                slot = self.claim(word, length)
                slot.roles |= COMMON_OPENER * is_upper(word[0])
                if not slot.roles & (TITLE | ABBREVIATION | NUMBERING) and (
                    length != 2 or among(lower(word[0]), b"aeiouy") or among(word[1], b"aeiouy")
                ):
                    slot.roles |= COMMON
            word += max(length, 1)
        return self.add(COMMON_OPENER, english.OPENERS)


cdef WordTable listed_words(int bits):
    """A new table of every list, without the vocabulary."""
    cdef WordTable table = WordTable(bits)
    for role, words in [
        (TITLE, english.TITLES),
        (ABBREVIATION, english.ABBREVIATIONS),
        (NUMBERING, english.NUMBERINGS),
        (PREFIX, english.PREFIXES),
        (CLITIC, english.CLITICS),
        (HOST, english.HOSTS),
        (NEGATED, english.NEGATED),
        (ELIDED, english.ELIDED),
        (CLIPPED, english.CLIPPED),
        (DOMAIN, english.DOMAINS),
        (UNIT, english.UNITS),
        (OPENER, english.OPENERS),
        (STARTER, english.STARTERS),
        (SHORT_FORM, english.SHORT_FORMS),
        (LINK, english.LINKS),
        (LABELLED, english.LABELLED),
        (REPORTING_VERB, english.REPORTING_VERBS),
        (EXCLAIMED_NAME, english.EXCLAIMED_NAMES),
    ]:
        table.add(role, words)
    for word in english.FUSED:
        table.add(FUSED * word.index(b"|"), [word.replace(b"|", b"")])
    return table
