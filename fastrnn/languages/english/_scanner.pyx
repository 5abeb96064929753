"""The English tokenizer's inner loop.

Text is read through its skeleton. Each run of the skeleton between white space is copied out in
lower case, with a byte for each character as a reader sees it (a letter with its accents, an emoji
sequence, "-LRB-"), and `_token_rules` cuts it into tokens.
"""

from libc.string cimport memset

from fastrnn.languages.english._lists cimport CLITIC, HOST, NEGATED
from fastrnn.languages.english._token_rules cimport (
    LONGEST_WORD, PADDING, Run, is_letter, is_word, role, token_length,
)
from fastrnn.text._skeleton cimport (
    FLAG_HALF, JOINER, MARK, RAISED, SYMBOL, among, byte, is_lower, is_space, lower, total_length,
)

import numpy as np

from fastrnn.languages.english import words


cdef byte escaped_bracket(const byte* text, const byte* end) noexcept nogil:
    if end - text < 5 or text[4] != c'-' or lower(text[3]) != c'b':
        return 0
    if not among(lower(text[1]), b"lr") or not among(lower(text[2]), b"rsc"):
        return 0
    return c'(' if lower(text[1]) == c'l' else c')'


cdef int after_broken_word(const Run* run, int n, int at) except -1 nogil:
    """Where a word goes on, if the hyphen before `at` breaks it at a line end; else 0.

    The run has `n` characters before the hyphen.
    """
    cdef const byte* text = run.skeleton
    cdef int end = run.sentence_end - text, left = 0, right = 0, line_ends = 0
    while at < end and is_space(text[at]):
        line_ends += text[at] == c'\r' or text[at] == c'\n' and text[at - 1] != c'\r'
        at += 1
    while left < LONGEST_WORD and is_lower(run.text[n - 1 - left]):
        left += 1
    while right < LONGEST_WORD and at + right < end and is_lower(text[at + right]):
        right += 1
    if line_ends != 1 or left < 2 or right < 2:
        return 0
    with gil:
        return at if words.is_broken(run.text[n - left:n], text[at:at + right]) else 0


cdef int spaced_clitic(const Run* run, int n, int at) noexcept nogil:
    """Where the clitic starts, if a word of `n` characters goes on at `at` as in "don ' t"; else 0.

    An apostrophe is at `at`, or after a space there, and at least two more characters follow `at`.
    """
    cdef const byte* text = run.skeleton
    cdef int end = run.sentence_end - text, mark = at + (text[at] == c' '), first, last, left = 0
    first = last = mark + 1 + (text[mark + 1] == c' ')
    while last < min(end, first + 3) and is_word(lower(text[last])):
        last += 1
    if first == at + 1 or last < end and text[last] in b"'`-":
        return 0
    if last + 1 < end and text[last] == c' ' and text[last + 1] == text[mark] and mark > at:
        return 0  # a quotation with spaces inside its marks: the ' s ' sound
    while left < LONGEST_WORD and is_letter(run.text[n - 1 - left]):
        left += 1
    cdef int host = role(run.text + n - left, left)
    if last == first + 1 and lower(text[first]) == c't':
        return first if host & NEGATED else 0
    if last == first + 1 and lower(text[first]) == c's' and text[mark] == c"'":  # any possessive
        return 0 if run.in_single_quotes or run.text[n - 1 - left] == c"'" else first
    return first if host & HOST and role(text + first, last - first) & CLITIC else 0


cdef bint is_in_symbol(const Run* run, int n) noexcept nogil:
    """Whether a raised digit after `n` characters is part of a word, as in km² or ¹⁴C."""
    if n == 0 or run.text[n - 1] == c'0' and run.skeleton[run.starts[n - 1]] == RAISED:
        return True
    return is_letter(run.text[n - 1]) and not (
        is_letter(run.text[n - 2]) and is_letter(run.text[n - 3])
    )


cdef int read_run(Run* run, int at) except -1 nogil:
    """Fills the run that begins at a visible character, and returns where it ends."""
    cdef const byte* skeleton = run.skeleton
    cdef int n = 0, rest, end = run.sentence_end - skeleton
    cdef bint has_backtick = False
    cdef byte c
    cdef byte* text = run.text
    run.has_address_sign = run.has_slash = False
    while at < end and not is_space(skeleton[at]):
        c = lower(skeleton[at])
        at += 1
        if (c == c'-' or c == JOINER) and at < end and is_space(skeleton[at]):
            rest = after_broken_word(run, n, at)
            if rest:
                at = rest
                continue
        if c == JOINER:
            continue
        if c == c'`':  # Inside a word it is typed for an apostrophe, unless it closes a quotation.
            if is_letter(text[n - 1]) and at < end and is_letter(lower(skeleton[at])):
                c = c if has_backtick else c"'"
            has_backtick |= c == c'`'
        if c == RAISED and is_in_symbol(run, n):
            c = c'0'
        if c == FLAG_HALF and text[n - 1] == FLAG_HALF:
            text[n - 1] = SYMBOL
        elif n == 0 or not (
            c == MARK or c == SYMBOL and text[n - 1] == SYMBOL and skeleton[at - 2] == JOINER
        ):
            run.starts[n] = at - 1
            if c == c'-' and escaped_bracket(skeleton + at - 1, run.sentence_end):
                c = escaped_bracket(skeleton + at - 1, run.sentence_end)
                at += 4
            run.has_address_sign |= text[n - 1] in b".@:"
            run.has_slash |= c in b"/\\"
            text[n] = c
            n += 1
        run.ends[n - 1] = at
        if at + 2 < end and skeleton[at + (skeleton[at] == c' ')] in b"'`" and is_letter(c):
            rest = spaced_clitic(run, n, at)
            if rest:
                run.starts[n] = at + (skeleton[at] == c' ')
                text[n], run.ends[n] = c"'", run.starts[n] + 1
                n, at = n + 1, rest
    memset(text + n, 0, PADDING)
    run.length = n
    run.after = skeleton + at
    return at


def scan(bytes text not None, const int[:, ::1] ranges not None):
    """Token offsets (tokens, 2) and sentence bounds (ranges + 1,) in a text's skeleton."""
    offset_array = np.empty((total_length(text, ranges), 2), np.int32)
    bound_array = np.zeros(ranges.shape[0] + 1, np.int32)
    cdef int sentence, at, i, count = 0, longest = 0
    for sentence in range(ranges.shape[0]):
        longest = max(longest, ranges[sentence, 1] - ranges[sentence, 0])
    cdef int[:, ::1] offsets = offset_array, places = np.empty((2, longest + 1), np.int32)
    cdef int[::1] bounds = bound_array
    cdef bytearray run_buffer = bytearray(longest + 2 * PADDING)
    cdef const byte* skeleton = text
    cdef Run run
    run.skeleton, run.text = skeleton, <byte*>run_buffer + PADDING
    run.starts, run.ends = &places[0, 0], &places[1, 0]
    with nogil:
        for sentence in range(ranges.shape[0]):
            at = ranges[sentence, 0]
            run.sentence_end = skeleton + ranges[sentence, 1]
            run.in_single_quotes = False
            while skeleton + at < run.sentence_end:
                if is_space(skeleton[at]):
                    at += 1
                    continue
                at = read_run(&run, at)
                i = 0
                while i < run.length:
                    offsets[count, 0] = run.starts[i]
                    i += token_length(&run, run.text + i)
                    offsets[count, 1] = run.ends[i - 1]
                    count += 1
            bounds[sentence + 1] = count
    return offset_array[:count].copy(), bound_array
