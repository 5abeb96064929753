"""Pairs the words of two analyses of one text, by the method of the CoNLL 2018 shared task.

Words are paired if they cover the same letters. The words of a multiword token need not spell it,
as with "de" and "el" for "del", so around such tokens words are paired by their forms.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# Unicode's space separators, which a form may hold, and which are not compared.
_SPACES = re.compile("[ \xa0\u1680\u2000-\u200a\u202f\u205f\u3000]")


class Word(NamedTuple):
    """A form in lower case, and where its token lies among the letters of the text."""

    form: str
    start: int
    end: int
    in_multiword: bool


def placed_words(
    forms: Sequence[str], multiword_tokens: Sequence[tuple[int, int, str]]
) -> tuple[list[Word], str]:
    """The words, and the text without spaces. A multiword token is (first word, end, form)."""
    multiwords = {first: (last, form) for first, last, form in multiword_tokens}
    words: list[Word] = []
    tokens, start = [], 0
    while (first := len(words)) < len(forms):
        last, form = multiwords.get(first, (first + 1, forms[first]))
        tokens.append(token := _SPACES.sub("", form))
        end, is_multiword = start + len(token), first in multiwords
        own = forms[first:last] if is_multiword else [token]
        words += [Word(x.lower(), start, end, is_multiword) for x in own]
        start = end
    return words, "".join(tokens)


def _stretch(sides: Sequence[Sequence[Word]], places: list[int]) -> list[range]:
    """On each side, the words of the shortest stretch that cuts no multiword token.

    `places` are the two sides' next words, of which at least one is in a multiword token.
    """
    lead = 0 if sides[0][places[0]].in_multiword else 1
    token, other = sides[lead][places[lead]], sides[1 - lead][places[1 - lead]]
    places[1 - lead] += not other.in_multiword and other.start < token.start
    firsts, end = places.copy(), token.end
    while True:
        waiting = [(sides[i][at], i) for i, at in enumerate(places) if at < len(sides[i])]
        if not any(x.start < end if x.in_multiword else x.end <= end for x, _ in waiting):
            return list(map(range, firsts, places))
        word, side = min(waiting, key=lambda pair: pair[0].start)
        end = max(end, word.end) if word.in_multiword else end
        places[side] += 1


def _common_subsequence(gold: Sequence[str], found: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The pairs of indices in a longest common subsequence."""
    longest = [[0] * (len(found) + 1) for _ in range(len(gold) + 1)]  # from each pair onwards
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(found))):
            paired = longest[i + 1][j + 1] + 1 if gold[i] == found[j] else 0
            longest[i][j] = max(paired, longest[i + 1][j], longest[i][j + 1])
    i = j = 0
    while i < len(gold) and j < len(found):
        if gold[i] == found[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif longest[i][j] == longest[i + 1][j]:
            i += 1
        else:
            j += 1


def align(gold: Sequence[Word], found: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """The index in `gold` and in `found` of each pair of words."""
    i = j = 0
    while i < len(gold) and j < len(found):
        if gold[i].in_multiword or found[j].in_multiword:
            ones, others = _stretch((gold, found), [i, j])
            forms = [gold[k].form for k in ones], [found[k].form for k in others]
            yield from ((ones[a], others[b]) for a, b in _common_subsequence(*forms))
            i, j = ones.stop, others.stop
        elif (gold[i].start, gold[i].end) == (found[j].start, found[j].end):
            yield i, j
            i, j = i + 1, j + 1
        elif gold[i].start <= found[j].start:
            i += 1
        else:
            j += 1
