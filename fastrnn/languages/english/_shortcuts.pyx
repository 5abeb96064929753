"""Shortcuts to what `places.judge` says of the commonest stops and line ends.

Each gives the same answer as the rules, or UNSURE. `text` is a skeleton, whose sentence starts at
`start`. Every place before `ready` has the rest of its line, and the text ends with a zero.
"""

from libc.string cimport memchr

from fastrnn.languages.english._lists cimport (
    ABBREVIATION, COMMON, COMMON_OPENER, EXCLAIMED_NAME, LABELLED, LINK, NUMBERING, OPENER,
    REPORTING_VERB, SHORT_FORM, STARTER, TITLE, UNIT, WordTable, listed_words, roles_in,
)
from fastrnn.text._skeleton cimport (
    DEGREE, JOINER, LETTER, MARK, among, is_digit, is_lower, is_space, is_upper,
)


# These have the same values in the rules.
cdef enum:
    NEAR = 80
    LONGEST_SHORTENED = 6
    USUAL_WRAP = 45
    WIDEST_WRAP = 160
    LOOK_BEHIND = 512
    LONGEST_AHEAD = 256

cdef WordTable TABLE = listed_words(16)
TABLE.add_vocabulary()


cdef struct Word:
    int start, end, length, roles
    bint is_alpha, is_lower, is_title  # The last two hold only for words of letters.
    bint has_capital


cdef struct Behind:  # the last NEAR characters of a sentence
    int start, letters
    bint has_invisible, in_brackets
    bint uses_capitals  # or is too long to tell that it does not


cdef inline bint is_alpha(byte c) noexcept nogil:
    return is_lower(c) or is_upper(c)


cdef inline bint is_alphanumeric(byte c) noexcept nogil:
    return is_alpha(c) or is_digit(c)


cdef inline bint is_in_word(byte c) noexcept nogil:
    return is_alphanumeric(c) or c == c'_' or c == LETTER


cdef inline bint is_invisible(byte c) noexcept nogil:
    return c == MARK or c == JOINER


cdef inline bint has(const byte* text, int start, int end, byte c) noexcept nogil:
    return start < end and memchr(text + start, c, end - start) != NULL


cdef Word word_at(const byte* text, int start, int end) noexcept nogil:
    cdef int i, small = 0, capitals = 0, length = end - start
    for i in range(start, end):
        small, capitals = small + is_lower(text[i]), capitals + is_upper(text[i])
    return Word(
        start, end, length, roles_in(TABLE, text + start, length),
        is_alpha=0 < length == small + capitals,
        is_lower=0 < length == small,
        is_title=length == small + 1 and is_upper(text[start]),
        has_capital=capitals > 0,
    )


cdef Word first_word(const byte* text, int at) noexcept nogil:
    """The word that starts here or after some opening marks. It may be empty."""
    cdef int start = at, end
    while start < at + NEAR and text[start] in b"\"'`([*_ ":
        start += 1
    end = start
    while end < start + NEAR and is_in_word(text[end]):
        end += 1
    return word_at(text, start, end)


cdef Word last_word(const byte* text, int first, int at) noexcept nogil:
    """The word that ends here, with any stops and apostrophes inside it."""
    cdef int start = at
    while start > first and (
        is_in_word(text[start - 1]) or text[start - 1] in b".'" or text[start - 1] == DEGREE
    ):
        start -= 1
    while start < at and text[start] == c"'":
        start += 1
    return word_at(text, start, at)


cdef Word last_run(const byte* text, int first, int at) noexcept nogil:
    """The last characters between two spaces, before `at`."""
    while at > first and is_space(text[at - 1]):
        at -= 1
    cdef int start = at
    while start > first and not is_space(text[start - 1]):
        start -= 1
    return word_at(text, start, at)


cdef Behind look_behind(const byte* text, int start, int at) noexcept nogil:
    cdef Behind behind = Behind(max(start, at - NEAR), 0, False, False, at - start >= NEAR)
    cdef int i
    for i in range(behind.start, at):
        behind.letters += is_alpha(text[i])
        behind.uses_capitals |= is_upper(text[i])
        behind.has_invisible |= is_invisible(text[i])
        if text[i] in b"()":
            behind.in_brackets = text[i] == c'(' and i > behind.start
    return behind


cdef int skip_gap(const byte* text, int at, int* line_ends) noexcept nogil:
    """Where the white space here ends, or NEAR characters of it do. Counts its line ends."""
    cdef int end = at
    line_ends[0] = 0
    while end < at + NEAR and text[end] in b" \r\n":
        line_ends[0] += text[end] == c'\r' or text[end] == c'\n' and text[end - 1] != c'\r'
        end += 1
    return end


cdef int line_end(const byte* text, int at) noexcept nogil:
    cdef int end = at
    while end < at + LONGEST_AHEAD and text[end] not in b"\r\n\0":
        end += 1
    return end


cdef inline bint is_laugh(const byte* text) noexcept nogil:
    return text[0] in b"xX" and text[1] == c'D'


cdef bint is_marker(const byte* text, int first, int at) noexcept nogil:
    """Whether what ends here may number an item: 12, b or iv."""
    cdef int start = at
    while start > first and is_alphanumeric(text[start - 1]):
        start -= 1
    if start == at or at - start > 4:
        return False
    return at - start == 1 or is_digit(text[start]) or (
        text[start] in b"ivxIVX" and text[start + 1] in b"ivxIVX"
    )


cdef bint may_end_item(const byte* text, int start, int at) noexcept nogil:
    """Whether the stop or bracket here may follow the second marker of a list on one line."""
    cdef int i
    if not is_marker(text, max(start, at - 6), at) or at > 1 and text[at - 2] == c'.':
        return False
    for i in range(max(start, at - 4 * NEAR), at if text[at] == c'.' else 0):
        if text[i] == c':' and text[i + 1] == c' ' and has(text, i, min(i + 10, at), c'.'):
            return True
    return has(text, start, min(start + 8, at), text[at])


cdef int skip_citations(const byte* text, int at, int end) noexcept nogil:
    """The end of a footnote's number, or of citations such as [4] [12], after a stop's closers."""
    cdef int i = end, first
    cdef bint spaced = text[end] == c' '
    if is_digit(text[end]):
        i += 1 + is_digit(text[end + 1])
        if end == at + 1 and at >= 3 and word_at(text, at - 3, at).is_lower or (
            end == at + 2 and text[at + 1] == c'"'
        ):
            return i if text[at] == c'.' and is_space(text[i]) else end
        return end
    while i < end + 36 and (text[i] == c' ') == spaced and text[i + spaced] == c'[':
        first = i = i + spaced + 1
        while i < first + 3 and is_digit(text[i]):
            i += 1
        if i == first or text[i] != c']':
            return end
        i += 1
    if not spaced and text[i] == c' ' and text[i + 1] != c'[':
        return i
    return i if text[i] in b"\r\n" or text[i] == c' ' and is_upper(text[i + 1]) else end


cdef bint may_report(const byte* text, int at, int ready) noexcept nogil:
    """Whether a verb such as "said" may be among the next four words."""
    cdef int count, line_ends
    cdef Word word
    for count in range(4):
        word = first_word(text, at)
        if at >= ready or word.roles & REPORTING_VERB or word.length == NEAR:
            return True
        if count and word.is_lower:
            return False
        at = word.end
        if text[at] == c'.' or is_invisible(text[at]):
            return True
        at = skip_gap(text, at, &line_ends)
    return False


cdef bint is_plain(const byte* text, Word word) noexcept nogil:
    """Whether a word is surely not an abbreviation."""
    cdef int i, after_stop = word.length
    if word.roles & (COMMON | TITLE | ABBREVIATION | NUMBERING):
        return word.roles & COMMON
    if word.is_lower or word.is_title:
        return word.length > LONGEST_SHORTENED
    for i in range(word.start, word.end):
        if text[i] == c'.':
            after_stop = word.end - i - 1
    if after_stop < word.length:
        return after_stop > 2 or is_digit(text[word.end - 1])
    return word.length == 0 or text[word.end - 1] != DEGREE


cdef int judge_unspaced(const byte* text, int start, int at) noexcept nogil:
    """A stop with no space after it, as in "U.S", "example.org" and "so...on"."""
    cdef int end = at + 1
    if at > start and is_digit(text[end]) and not is_lower(text[at - 1]):
        return GOES_ON
    if text[at] != c'.' or not is_alpha(text[end]) or is_laugh(text + end) or at < start + 2:
        return UNSURE
    if text[at - 1] == c'.' or is_alpha(text[at - 1]) and text[at - 2] in b" .\"(\r\n":
        return GOES_ON
    if is_upper(text[end + 1]):
        return GOES_ON
    while end < at + NEAR and is_lower(text[end]):
        end += 1
    if end == at + 1 or roles_in(TABLE, text + at + 1, end - at - 1) & (OPENER | STARTER):
        return UNSURE
    return GOES_ON


cdef int judge_abbreviation(
    const byte* text, Behind behind, Word last, Word word, bint is_bare
) noexcept nogil:
    """A full stop after a word that is not plain, with no closing marks. It never ends here."""
    cdef bint is_initial = last.length == 1 and last.is_alpha
    cdef bint is_initials = (
        last.length == 3 and text[last.start + 1] == c'.'
        and is_alpha(text[last.start]) and is_alpha(text[last.start + 2])
    )
    cdef Word previous
    if not (is_initial or is_initials or last.roles & (TITLE | ABBREVIATION | NUMBERING)):
        return UNSURE
    if not is_upper(text[word.start]):
        return UNSURE if word.roles & STARTER else GOES_ON
    if last.roles & TITLE:
        return UNSURE if last.roles & UNIT and last.is_lower else GOES_ON
    if text[word.start + 1] == c'.' and is_bare and not last.roles & NUMBERING:  # J. R. Ames
        return GOES_ON
    previous = last_run(text, behind.start, last.start)
    if word.roles & OPENER or previous.roles & LABELLED or not is_upper(text[last.start]):
        return UNSURE
    cdef byte before = text[previous.end - 1] if previous.length else 0
    if before == c'/' or before == DEGREE:
        return UNSURE
    if is_initial:  # J. Smith
        return UNSURE if text[last.start] == c'I' else GOES_ON
    if is_initials and text[last.end - 1] not in b"mM" and before != c',':  # U.S. Army
        return UNSURE if word.roles & (COMMON_OPENER | TITLE) else GOES_ON
    return UNSURE


cdef int judge_full_stop(
    const byte* text, Behind behind, Word last, Word word, int ahead, int end, bint closed
) noexcept nogil:
    """A full stop and any closing marks lie between `last` and `end`. `word` is at `ahead`."""
    cdef int at = last.end
    cdef bint is_bare = word.start == ahead, is_number
    if is_marker(text, behind.start, at) or last.length and is_digit(text[at - 1]):
        if behind.letters <= 8 or text[at - 1] == c'1' and text[at - 3] == c':':  # an item's number
            is_number = last.length == 1 and is_alphanumeric(text[at - 1]) or (
                last.length == 2 and is_digit(text[at - 2]) and is_digit(text[at - 1])
            )
            return GOES_ON if is_number and last.start == behind.start and not closed else UNSURE
    if word.roles & OPENER and word.is_title and word.length > 1 and is_bare:
        if text[word.end] in b" ,'" and not last.roles & (TITLE | NUMBERING):
            return end
    if not is_plain(text, last):
        return UNSURE if closed else judge_abbreviation(text, behind, last, word, is_bare)
    if last.has_capital and last.length <= 5:  # perhaps in a citation, or an unknown title
        if is_digit(text[ahead]) or text[word.end] == c'.':
            return UNSURE
        if last.start == behind.start and not last.roles & COMMON:
            return UNSURE
    if not word.is_lower:
        return end
    if closed:
        return GOES_ON if behind.uses_capitals else UNSURE
    if last.length > 4 or not last.is_alpha or word.roles & STARTER and is_bare:
        return end
    return end if last.is_lower and not last.roles & (UNIT | SHORT_FORM) else UNSURE


cdef int judge_stop(const byte* text, int start, int at, int ready) noexcept nogil:
    """A full stop, a question or exclamation mark, or an ellipsis."""
    cdef int end = at + 1, ahead, line_ends, result
    while end < at + 4 and text[end] in b"\"')]":
        end += 1
    cdef bint closed = end > at + 1, closes
    if text[end] == c',':
        return GOES_ON
    if not is_space(text[skip_citations(text, at, end)]):
        return judge_unspaced(text, start, at)
    if at == start or text[at] == c'.' and text[end] == c' ' and may_end_item(text, start, at):
        return UNSURE
    if text[end] == c' ' and text[end + 1] == c'"' and text[end + 2] in b"\r\n":
        end, closed = end + 2, True  # Tokenized text has a space before a closing quote.
    end = skip_citations(text, at, end)
    ahead = skip_gap(text, end, &line_ends)
    cdef bint word_follows = is_alphanumeric(text[ahead]) and not is_laugh(text + ahead) or (
        (text[ahead] in b"\"'" or text[ahead] == c'(' and not closed)
        and is_alphanumeric(text[ahead + 1])
    )
    if line_ends > 1:
        return end
    cdef Behind behind = look_behind(text, start, at)
    cdef Word last = last_word(text, behind.start, at)
    cdef bint is_dots = text[at] not in b".!?" or text[at] == c'.' and (
        text[at - 1] == c'.' or at - 2 >= start and text[at - 1] == c' ' and text[at - 2] == c'.'
    )
    if behind.has_invisible:
        return UNSURE
    if line_ends and text[at] == c'.' and not is_dots and is_plain(text, last):
        if not last.has_capital or last.length > 5:
            return end
    if ahead >= ready or not word_follows:
        return UNSURE
    cdef Word word = first_word(text, ahead)
    if is_invisible(text[word.end]):
        return UNSURE

    if behind.in_brackets and not closed:
        closes = has(text, ahead, min(line_end(text, ahead), ahead + NEAR), c')')
        result = GOES_ON if closes else UNSURE
    elif is_dots and not is_upper(text[word.start]):
        result = GOES_ON
    elif is_dots:
        result = end if word.length > 1 and behind.letters else UNSURE
    elif text[at] == c'.':
        result = judge_full_stop(text, behind, last, word, ahead, end, closed)
    elif word.is_lower and closed:
        result = GOES_ON if behind.uses_capitals else UNSURE
    elif word.is_lower and (last.has_capital or text[ahead] == c'('):
        result = UNSURE
    elif word.is_lower or closed:
        result = UNSURE if may_report(text, ahead, ready) else end
    else:
        result = UNSURE if last.roles & EXCLAIMED_NAME else end
    # A plain full stop at a line end does end the sentence, whatever follows.
    if line_ends and result == GOES_ON and not last.roles & (TITLE | ABBREVIATION | NUMBERING):
        return UNSURE
    return result


cdef int line_start(const byte* text, int first, int at) noexcept nogil:
    while at > first and text[at - 1] not in b"\r\n":
        at -= 1
    return at


cdef int line_width(const byte* text, int start, int end) noexcept nogil:
    """The length of a line without the spaces around it, or -1 if part of it is invisible."""
    cdef int i
    while start < end and text[start] == c' ':
        start += 1
    while start < end and text[end - 1] == c' ':
        end -= 1
    for i in range(start, end):
        if is_invisible(text[i]):
            return -1
    return end - start


cdef bint is_running_text(const byte* text, int start, int end, Word word) noexcept nogil:
    """Whether a line, whose first word is given, is surely not an item or a speaker's turn."""
    if not (word.length and word.start <= start + 1 and text[start] not in b"*_["):
        return False
    if text[word.end] in b".)" and is_marker(text, word.start, word.end):
        return False
    if word.is_alpha and text[word.end] == c' ' and is_lower(text[word.end + 1]):
        return True
    return not has(text, start, end, c':')


cdef int judge_line_end(const byte* text, int at, int ready) noexcept nogil:
    """The first character of a line end."""
    cdef int line_ends, first = max(at - LOOK_BEHIND, 0), ahead = skip_gap(text, at, &line_ends)
    if line_ends > 1:
        return at
    if ahead >= ready or is_space(text[ahead]):
        return UNSURE
    cdef int start = line_start(text, first, at), ahead_end = line_end(text, ahead)
    cdef bint after_crlf = start > 1 and text[start - 2] == c'\r' and text[start - 1] == c'\n'
    cdef int before = max(start - 1 - after_crlf, first)
    cdef int width = line_width(text, start, at), next_width = line_width(text, ahead, ahead_end)
    cdef int previous_width = line_width(text, line_start(text, first, before), before)
    if width <= 0 or next_width < 0 or previous_width < 0:
        return UNSURE
    if width > WIDEST_WRAP:
        return at

    # The width that the line would have with the next word, and the width of its paragraph.
    cdef int i = ahead, margin = max(previous_width, next_width)
    while i < ahead_end and text[i] != c' ':
        i += 1
    cdef int needed = width + 1 + i - ahead, spaces = 0
    cdef Word word = first_word(text, ahead), last = last_run(text, start, at)
    cdef byte closing = text[last.end - 1]
    for i in range(last.end - width, last.end):
        spaces += text[i] == c' '
    if spaces <= 2 and not is_lower(text[last.end - width]):
        margin = max(margin, <int>USUAL_WRAP)
    if 4 * needed < 3 * margin and not word.is_lower:  # a short line, such as a heading
        if not (last.roles & (LINK | TITLE) or closing in b",-(."):
            return at

    if next_width > WIDEST_WRAP or not is_running_text(text, ahead, ahead_end, word):
        return UNSURE
    if among(closing, b"-=*_~#") and among(text[last.end - width], b"-=*_~#"):  # a ruled line
        return UNSURE
    if word.is_lower or last.roles & LINK and last.is_lower:
        return GOES_ON
    cdef bint is_full = 4 * needed >= 3 * max(margin, <int>USUAL_WRAP)
    return GOES_ON if is_full and not (word.roles & OPENER and word.length > 1) else UNSURE
