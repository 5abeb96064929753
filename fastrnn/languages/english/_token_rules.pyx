"""The English tokenizer's rules, which give the length of the token that starts at a place.

No rule looks further than a fixed distance past the token it takes, so time is linear.
"""

from fastrnn.languages.english._lists cimport (
    ABBREVIATION, CLIPPED, CLITIC, DOMAIN, ELIDED, FUSED, NUMBERING, OPENER, PREFIX, STARTER, TITLE,
    UNIT, WordTable, listed_words, roles_in,
)
from fastrnn.text._skeleton cimport CODE, DASH, DEGREE, JOINER, RAISED, among, is_space

from fastrnn.languages.english import words


cdef enum:
    LONGEST_LISTED = 8  # of the words that the tokenizer looks up
    LONGEST_HOST = 96
    LONGEST_PATH = 256

cdef WordTable LISTS = listed_words(12)


cdef inline byte before(const byte* text) noexcept nogil:
    return (text - 1)[0]


cdef inline int match(const byte* text, const char* shape) noexcept nogil:
    """The length of `shape` if the text begins with it, else 0. In it, 9 is any digit."""
    cdef int i = 0
    while shape[i]:
        if not (is_digit(text[i]) if shape[i] == c'9' else text[i] == shape[i]):
            return 0
        i += 1
    return i


cdef inline int match_word(const byte* text, const char* shape) noexcept nogil:
    """The same as `match`, but 0 if a letter or a digit follows."""
    cdef int length = match(text, shape)
    return 0 if is_word(text[length]) else length


cdef inline int count_letters(const byte* text, int most) noexcept nogil:
    cdef int i = 0
    while i < most and is_letter(text[i]):
        i += 1
    return i


cdef int role(const byte* word, int length) noexcept nogil:
    return roles_in(LISTS, word, length) if length <= LONGEST_LISTED else 0


cdef int listed(const byte* text, int wanted) noexcept nogil:
    """The length of the word here if it has the wanted role, else 0."""
    cdef int length = count_letters(text, LONGEST_LISTED)
    return length if not is_word(text[length]) and role(text, length) & wanted else 0


cdef inline byte as_written(const Run* run, const byte* text) noexcept nogil:
    """A character of the run, in its own case."""
    return run.skeleton[run.starts[text - run.text]]


cdef bytes spelling(const Run* run, const byte* word, int length):
    return bytes([as_written(run, word + i) for i in range(length)])


cdef int path_length(const byte* text, int i) noexcept nogil:
    """The length of a URL whose path begins at `i`, less the sentence's own punctuation."""
    cdef int depth = 0, length = i
    while 0 < text[i] <= LETTER and not among(text[i], b'<>"[]{}'):
        depth += (text[i] == c'(') - (text[i] == c')')
        if depth < 0:
            break
        i += 1
        if not among(text[i - 1], b".,;:!?'(*"):
            length = i
    return length


cdef int address_length(const byte* text) noexcept nogil:
    """The length of the URL, host name or e-mail address here, or 0."""
    cdef int i = count_letters(text, 8), last_dot = 0, host_end = 0
    cdef bint mail = False, plain = True
    if i and match(text + i, b"://") or match(text, b"www.") and is_word(text[4]):
        return path_length(text, i + (3 if text[i] == c':' else 1))
    i = match(text, b"mailto:")
    while i < LONGEST_HOST and (is_word(text[i]) or text[i] in b".-+@" and is_word(text[i + 1])):
        if text[i] == c'.':
            last_dot = i
            if plain and listed(text + i + 1, DOMAIN):
                host_end = i + 1 + count_letters(text + i + 1, LONGEST_LISTED)
        elif text[i] == c'@':
            mail, last_dot = True, 0
        plain &= text[i] not in b"+@"
        i += 1
    if mail and last_dot and not is_word(text[i]):
        return i
    if host_end and (text[host_end] == c'/' or match(text + host_end, b":99")):
        return path_length(text, host_end)
    return host_end if host_end and not (host_end < i and text[host_end] == c'.') else 0


cdef int file_path_length(const byte* text) noexcept nogil:
    """The length of the path here, or 0. One with no root must end in a file's extension."""
    cdef int i, length = 0, slashes = 0, name = 0, dot = 0
    cdef int root = (
        match(text, b"~/") or match(text, b"./") or match(text, b"../") or match(text, b".\\")
        or match(text, b"..\\") or match(text, b"\\\\")
    )
    if is_letter(text[0]) and text[1] == c':' and text[2] in b"/\\":  # a drive
        root = 3
    elif text[0] in b"$%":  # a variable, as in $HOME/ or %TEMP%/
        i = 1 + count_letters(text + 1, LONGEST_WORD)
        i += text[0] == text[i]
        root = i + 1 if i > 3 and text[i] in b"/\\" else 0
    i = root
    while i < LONGEST_PATH and (is_word(text[i]) or text[i] in b"/\\.-~+$%"):
        if text[i] in b"/\\":
            if i > root and (text[i - 1] == text[i] or text[i - 1] == c'.' and text[i - 2] != c'.'):
                break
            slashes, name = slashes + 1, i + 1
        elif text[i] == c'.' and is_letter(text[i + 1]):
            dot = i
        i += 1
        if is_word(text[i - 1]) or length and name == i:
            length = i
    if root or length and text[0] == c'/' and is_letter(text[1]) and slashes > 1 + (name == length):
        return length
    return length if slashes and dot > name + 1 and length - dot <= 6 else 0


cdef bint keeps_stop(const Run* run, const byte* word, int length) except -1 nogil:
    """Whether the full stop after a word belongs to it. A sentence's last stop never does."""
    cdef int i = 0, part, roles = role(word, length)
    cdef const byte* rest = word + length + 1
    cdef byte following = rest[0]
    if match(rest, b"..") or not is_letter(word[length - 1]):
        return False
    while rest[0] in b"\"')]}":
        rest += 1
    if rest[0] == 0:
        rest = run.after
        while rest < run.sentence_end and (is_space(rest[0]) or rest[0] == JOINER):
            rest += 1
        if following == 0 and rest < run.sentence_end:
            following = rest[0]
        while rest < run.sentence_end and (
            is_space(rest[0]) or rest[0] == JOINER or rest[0] in b"\"')]}"
        ):
            rest += 1
        if rest == run.sentence_end:
            return False
    if following in b",;" or roles & (TITLE | ABBREVIATION):
        return True
    if roles & NUMBERING and is_digit(following):
        return True
    if 1 < length <= LONGEST_LISTED and count_letters(word, length) == length:
        with gil:
            return words.is_shortened(spelling(run, word, length))
    while True:  # An initial, or a row of them such as Ph.D.
        part = count_letters(word + i, 3)
        i += part + 1
        if part == 0 or part == 3 or word[i - 1] != c'.' or word[i - 2] == LETTER:
            return False
        if i > length:
            return part == 1 or part < length


cdef bint lacks_space(const Run* run, const byte* word, int i) except -1 nogil:
    """Whether the stop at `i` ends a sentence, and the space after it was left out."""
    cdef const byte* right = word + i + 1
    cdef int length = count_letters(right, LONGEST_WORD)
    if not length or i < 2 or count_letters(word, LONGEST_WORD) != i:
        return False
    if is_lower(as_written(run, right)) and not roles_in(LISTS, right, length) & (OPENER | STARTER):
        return False
    if right[length] == c'(' or is_word(right[length + (right[length] == c'.')]):
        return False
    with gil:
        return words.lacks_space(spelling(run, word, i), spelling(run, right, length))


cdef int number_before_unit(const Run* run, const byte* word) except -1 nogil:
    """The length of the number here if a unit follows it, as in 2.5kg or 7:30pm; else 0."""
    cdef int i = 0, unit
    while i < LONGEST_WORD and (is_digit(word[i]) or word[i] in b".,:" and is_digit(word[i + 1])):
        if word[i] in b",:" and not continues(run, word, i, True):
            return 0
        i += 1
    if match_word(word + i, b"a.m") or match_word(word + i, b"p.m"):
        return i
    unit = listed(word + i, UNIT)
    # Except for volts and watts, one capital is more often part of a name, as in 5G or Figure 2H.
    if unit == 1 and word[i] not in b"vw" and not is_lower(as_written(run, word + i)):
        return 0
    return i if unit else 0


cdef bint continues(const Run* run, const byte* word, int i, bint numeric) except -1 nogil:
    """Whether the word goes on past the punctuation at `i`, which a letter or digit follows."""
    cdef const byte* text = word + i
    cdef int length
    if text[0] == c'.':  # It does, unless a new sentence or a footnote's number follows.
        return not lacks_space(run, word, i) and not (
            i >= 3 and is_digit(text[1]) and count_letters(word, min(i, 32)) == i
            and not role(word, i) & NUMBERING
        )
    if text[0] == c'-':  # After one letter it may be a range, as in E-H.
        return role(word, i) & PREFIX and (i > 1 or count_letters(text + 1, 3) == 3)
    if text[0] == c"'":
        return is_letter(before(text)) and is_letter(text[1]) and not listed(text + 1, CLITIC)
    if text[0] == c'&':
        length = count_letters(text + 1, 3)
        return i <= 3 and not numeric and 0 < length < 3 and text[length + 1] != c';'
    if not numeric:
        return False
    if text[0] == c',':
        return match(text, b",999") and not is_digit(text[4])
    if text[0] == c':':
        return match(text, b":99") and text[1] < c'6' and not is_digit(text[3])
    return text[0] == c'/' and is_digit(text[1])


cdef int word_length(const Run* run, const byte* word) except -1 nogil:
    cdef int i = (
        match(word, b"9999-99-99t99:99:99") or match_word(word, b"9999-99-99")
        or match_word(word, b"999-999-9999") or match(word, b"mm-h") or match(word, b"x-ray")
    )
    cdef bint numeric = not is_letter(word[0])
    if is_digit(word[0]) and number_before_unit(run, word):
        return number_before_unit(run, word)
    while True:
        while is_word(word[i]):
            numeric &= is_digit(word[i])
            i += 1
        if i > 1 and match_word(word + i - 1, b"n't"):
            return i - 1
        if word[i] == 0 or not is_word(word[i + 1]) or not continues(run, word, i, numeric):
            break
        i += 1
    cdef int first = role(word, i) // FUSED
    # Three capitals or fewer are more often an acronym, such as IM, than a contraction.
    if first and (i > 3 or is_lower(as_written(run, word + 1))):
        return first
    if word[i] == c'.':
        return i + keeps_stop(run, word, i)
    if word[i] == c'$':
        return i + (i <= 2 and is_letter(word[i - 1]))
    if match_word(word + i, b"'") and word[i + 1] != c"'" and not run.in_single_quotes:
        return i + (i > 3 and match(word + i - 2, b"in") > 0 or role(word, i) & CLIPPED > 0)
    if word[i] in b"+#" and i <= 3 and is_letter(word[0]):  # Ca2+, C++, C#
        first = i + 1 + (word[i + 1] == word[i])
        return i if is_word(word[first]) or word[first] == c'/' else first
    return i


cdef int apostrophe_length(Run* run, const byte* text) noexcept nogil:
    """The length of a clitic, a clipped word or a quotation mark."""
    cdef bint opens = not is_word(before(text)) and not among(before(text), b".,!?)")
    cdef int length = listed(text + 1, (CLITIC | ELIDED) if opens else CLITIC)
    if text[1] == c"'":
        return 2
    if match_word(text, b"'n'"):
        return 3
    if opens and (match_word(text, b"'tis") or match_word(text, b"'twas")):
        return 2
    if opens and not length:
        length = match_word(text + 1, b"99s") or match_word(text + 1, b"99")
    if length and not (opens and text[length + 1] == c"'"):
        return length + 1
    run.in_single_quotes = opens and text[1] != 0
    return 1


cdef int emoticon_length(const byte* text) noexcept nogil:
    cdef bint alone = before(text) == 0
    cdef int i = 1 + (text[1] in b"-'^")
    if text[0] not in b":;=":
        i = match_word(text, b"<3") or match_word(text, b"^_^") or match_word(text, b"-_-")
        return i if alone else 0
    if not among(text[i], b"()[]dpo/\\|*" if alone else b"()"):
        return 0
    i += 1
    while i < 8 and text[i] == text[i - 1] and text[i] in b"()":
        i += 1
    return i if text[i] == 0 or alone and text[i] in b".,!?" else 0


cdef int token_length(Run* run, const byte* text) except -1 nogil:
    cdef byte c = text[0]
    cdef int length = address_length(text) if run.has_address_sign and is_word(c) else 0
    if not length and run.has_slash and (text == run.text or before(text) in b"([{<\"'`=*"):
        length = file_path_length(text)
    if length or is_word(c):
        return length or word_length(run, text)
    if c == c"'":
        return apostrophe_length(run, text)
    if not is_word(before(text)) and (
        c in b"#@" and is_letter(text[1])
        or c == c'.' and is_digit(text[1]) and not among(before(text), b")]\"'")
    ):
        return 1 + word_length(run, text + 1)
    if c == DEGREE:
        return 1 + (text[1] in b"cfk" and not is_word(text[2]))
    if c == c'&':  # An HTML entity.
        length = 1 + count_letters(text + 1, 6)
        if length > 2 and text[length] == c';':
            return length + 1
    if c == c'`':
        run.in_single_quotes = text[1] != c
        return 1 + (text[1] == c)
    length = emoticon_length(text)
    if length:
        return length
    length = 1
    if c in b"!?":
        while text[length] in b"!?":
            length += 1
    elif c in b".-*=#/+<>~|&$^" or c == DASH or c == RAISED or c == CODE:
        while text[length] == c:
            length += 1
    return length
