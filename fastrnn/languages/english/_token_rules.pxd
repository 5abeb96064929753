from fastrnn.text._skeleton cimport LETTER, byte, is_digit, is_lower

cdef enum:
    LONGEST_WORD = 24  # the most letters that a rule reads of a word that is on no list
    PADDING = 16  # zeros on both sides of a run, so that rules may look around freely

# The characters between two spaces, and what the rules need to know of their sentence.
ctypedef struct Run:
    const byte* skeleton
    byte* text  # in lower case, with one byte for each character as a reader sees it
    int* starts  # where each byte of `text` begins and ends in the skeleton
    int* ends
    int length
    bint has_address_sign  # whether a host name or an e-mail address is worth looking for
    bint has_slash  # whether a file's path is worth looking for
    bint in_single_quotes
    const byte* after  # the skeleton from the end of the run to the end of the sentence
    const byte* sentence_end


cdef inline bint is_letter(byte c) noexcept nogil:
    return is_lower(c) or c == LETTER


cdef inline bint is_word(byte c) noexcept nogil:
    return is_letter(c) or is_digit(c) or c == c'_'


cdef int role(const byte* word, int length) noexcept nogil
cdef int token_length(Run* run, const byte* text) except -1 nogil
