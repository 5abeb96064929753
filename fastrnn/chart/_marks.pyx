"""Paired marks: no phrase holds one bracket of a pair without the other.

The rule is applied to finished phrases, so it holds however they were searched for. A phrase that
cuts a pair loses the mark at its edge, or takes in the rest of the pair. Double quotes are treated
alike, but only if no phrase would gain or lose anything except the quotes themselves.
"""

from libc.stdint cimport uint32_t

from fastrnn.text._words cimport at


cdef enum:  # An opening mark's kind is one of these, and a closing mark's is its negative.
    NO_MARK, ROUND, SQUARE, CURLY, QUOTE, STRAIGHT_QUOTE


cdef inline int kind_of(Text text, int start, int end) noexcept nogil:
    cdef uint32_t letter = at(text, start) if start < end else 0, side, shape
    if end - start == 1:
        if letter == c"(" or letter == c")":
            return ROUND if letter == c"(" else -ROUND
        if letter == c"[" or letter == c"]":
            return SQUARE if letter == c"[" else -SQUARE
        if letter == c"{" or letter == c"}":
            return CURLY if letter == c"{" else -CURLY
        if letter == 0x201C or letter == 0x201D or letter == 0xAB or letter == 0xBB:
            return QUOTE if letter == 0x201C or letter == 0xAB else -QUOTE
        return STRAIGHT_QUOTE if letter == c'"' else NO_MARK
    if end - start == 2 and (letter == c"`" or letter == c"'") and at(text, start + 1) == letter:
        return QUOTE if letter == c"`" else -QUOTE
    if end - start == 5 and letter == c"-" == at(text, start + 4) and at(text, start + 3) == c"B":
        side, shape = at(text, start + 1), at(text, start + 2)
        return (1 if side == c"L" else -1 if side == c"R" else 0) * (
            ROUND if shape == c"R" else SQUARE if shape == c"S" else CURLY if shape == c"C" else 0
        )
    return NO_MARK


cdef void find_pairs(
    Text text, const int *offsets, int first, int last, Mark *marks
) noexcept nogil:
    """Pair the marks among the tokens of one sentence, so that no two pairs cross."""
    cdef int[QUOTE + 1] open_count = [0, 0, 0, 0, 0]
    cdef int token, start, end, kind, top = -1
    cdef bint in_quote, leads, follows
    for token in range(first, last):
        start, end = offsets[2 * token], offsets[2 * token + 1]
        kind = kind_of(text, start, end)
        marks[token] = Mark(-1, NO_MARK, top)
        if kind == NO_MARK:
            continue
        in_quote = top >= 0 and marks[top].kind == QUOTE
        if kind == STRAIGHT_QUOTE:  # it leans on what it quotes; failing that, they alternate
            leads = token + 1 < last and offsets[2 * token + 2] == end
            follows = token > first and offsets[2 * token - 1] == start
            kind = QUOTE if (leads if leads != follows else not in_quote) else -QUOTE
        if kind > 0:
            marks[token].kind, top = kind, token
            open_count[kind] += 1
        elif open_count[-kind] and (in_quote or kind != -QUOTE):
            while marks[top].kind != -kind:  # what was opened since then has no partner
                open_count[marks[top].kind] -= 1
                top = marks[top].under
            open_count[-kind] -= 1
            marks[token].partner, marks[top].partner = top, token
            top = marks[top].under


cdef inline bint has_only_opening(const Phrase *phrase, int opening, int closing) noexcept nogil:
    return phrase.start <= opening < phrase.end <= closing


cdef inline bint has_only_closing(const Phrase *phrase, int opening, int closing) noexcept nogil:
    return opening < phrase.start <= closing < phrase.end


cdef bint mend(
    Phrase *phrases, int count, int opening, int closing, bint quotes, bint may_grow
) noexcept nogil:
    """Move the edges that cut one pair, so that phrases still nest. Returns whether any moved."""
    cdef bint cut = False, from_left = False, from_right = False, words_move = False
    cdef Phrase *phrase
    cdef int i
    for i in range(count):
        phrase = phrases + i
        if has_only_opening(phrase, opening, closing):
            if phrase.start < opening < phrase.end - 1:
                from_left = True
                words_move |= phrase.end < closing
        elif has_only_closing(phrase, opening, closing):
            if phrase.start < closing < phrase.end - 1:
                from_right = True
                words_move |= phrase.start > opening + 1
        else:
            continue
        if phrase.required:
            return False
        cut = True
    if not cut or quotes and (words_move or from_left and from_right or not may_grow):
        return False
    # Phrases that reach into the pair from outside take all of it. Those from the left come first.
    for i in range(count):
        phrase = phrases + i
        if has_only_opening(phrase, opening, closing):
            if may_grow and phrase.end > opening + 1 and (
                phrase.start < opening or phrase.end == closing
            ):
                phrase.end = closing + 1
            elif phrase.start == opening:
                phrase.start += 1
            else:
                phrase.end = opening
        elif has_only_closing(phrase, opening, closing):
            if may_grow and phrase.start < closing and (
                not from_left if phrase.end > closing + 1 else phrase.start == opening + 1
            ):
                phrase.start = opening
            elif phrase.end == closing + 1:
                phrase.end -= 1
            else:
                phrase.start = closing + 1
        else:
            continue
        phrase.moved = True
    return True


cdef inline bint precedes(const Phrase *a, const Phrase *b) noexcept nogil:
    return a.start < b.start or a.start == b.start and a.end > b.end


cdef int tidy(Phrase *phrases, int count) noexcept nogil:
    """Restore preorder, and drop what a move has left empty or doubled. Returns the count."""
    cdef int kept = 0, i, place
    cdef Phrase phrase
    for i in range(1, count):
        phrase, place = phrases[i], i
        while place and precedes(&phrase, phrases + place - 1):
            phrases[place] = phrases[place - 1]
            place -= 1
        phrases[place] = phrase
    for i in range(count):
        phrase = phrases[i]
        if phrase.start == phrase.end:
            continue
        if kept and phrase.name == phrases[kept - 1].name and not precedes(
            phrases + kept - 1, &phrase
        ):
            if phrase.moved:
                continue
            kept -= phrases[kept - 1].moved
        phrases[kept] = phrase
        kept += 1
    return kept


cdef int keep_pairs_together(
    Phrase *phrases, int count, const Mark *marks, int first, int last
) noexcept nogil:
    """Mend the phrases, in preorder, of a sentence or of one of its segments. Returns their count.

    A pair that a required phrase cuts is left as it is.
    """
    cdef bint moved = False
    cdef int token, partner, opening
    for token in range(first, last):
        partner = marks[token].partner
        if partner > token or 0 <= partner < first:
            opening = min(token, partner)
            moved |= mend(
                phrases, count, opening, max(token, partner), marks[opening].kind == QUOTE,
                first <= partner < last,
            )
    return tidy(phrases, count) if moved else count
