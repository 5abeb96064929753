"""Whether a sentence ends at a stop or a line end, judged by the text on both sides.

All text here is the tokenizer's skeleton. `behind` is the last `NEAR` characters of the sentence
before a stop, and `ahead` is the rest of the line from the next visible character.
"""

import re

from fastrnn.languages.english import words as english
from fastrnn.languages.english.words import ABBREVIATIONS, LINKS, NUMBERINGS, OPENERS, TITLES
from fastrnn.text.sentences import WIDEST_WRAP
from fastrnn.text.tokenizer import Class

NEAR = 80
_USUAL_WRAP = 45
_SIGN_ALONE = bytes([Class.SIGN]) + b" "  # such as the one for a section
_NO_START = b".,;:)!?" + bytes([Class.ELLIPSIS])


def pattern(source: bytes) -> re.Pattern[bytes]:
    """A verbose regular expression, in which {DASH} and the like name the skeleton's classes."""
    named = re.sub(rb"\{([A-Z_]+)\}", lambda name: bytes([Class[name[1].decode()]]), source)
    return re.compile(named, re.VERBOSE)


_FIRST_WORD = re.compile(rb"""["'`(\[*_ ]*([\w\x80]*)""")
_LAST_WORD = pattern(rb"[\w.'{LETTER}{DEGREE}]*")  # for reversed text
_INITIALS = pattern(rb"[a-z] | n{DEGREE} | (?:[a-z]{1,2}\.)+[a-z]{1,2}")
_NUMBER = rb"(?:\d{1,3}(?:\.\d\d?)*|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4})"
_MARKS = rb"[-*+\#>_{SYMBOL}{BULLET}{DASH}\ ]"
_ITEM_NUMBER = pattern(
    rb"%s*+ (?: \(?%s | (?:%s)\ ?\d[\d.]{0,4} ) | .*:\ 1"
    % (_MARKS, _NUMBER, b"|".join(english.NUMBERED_PARTS))
)
_ITEM = pattern(rb"(?: [-*+{SYMBOL}{SIGN}{BULLET}{DASH}] | \#+ | \(?%s(?:\.\)|[.)]) )\ " % _NUMBER)
_LAST_MARKER = pattern(
    rb"(?<=\ ) ((?:[-*({BULLET}]\ ?)?) (\d\d?|[A-Za-z]|[ivx]{2,4}|[IVX]{2,4}) \Z"
)
_ROMAN = b"i ii iii iv v vi vii viii ix x".split()
_MARKER_END = re.compile(rb"(\.\)|[.)]) +[^ \r\n]")
_RULE = re.compile(rb"[-=*_~#]{3,}")
_REPORTING = re.compile(rb"(?:[A-Z][\w.]* ){1,3}(?:%s)\b" % b"|".join(english.REPORTING_VERBS))
_REPORTING_SMALL = re.compile(rb"(?:\w+ )?(?:%s)\b" % b"|".join(english.REPORTING_VERBS))
_SOURCE = re.compile(rb"[(\[][^()]{1,60}[)\]][.,;]|\([^()]{0,50}\d\)(?:$| [a-z])")
_DASH = pattern(rb"{DASH} | -- | (?<![^\ ])-\ ")
_DOTS_THEN_WORD = pattern(rb"(?: \.\ \.\ \. | \.\.\. | {ELLIPSIS} )\ [A-Z]")
_WORDLESS = pattern(rb"[.{ELLIPSIS}\ ]*")
_CITED_NEXT = pattern(rb"\d | {SIGN} | [A-Z][A-Za-z]{0,5}\.")
_CITED_CHAIN = pattern(rb"\d{1,3}:\d | (?:[A-Z][a-z]{0,5}\.\ ){2}")
_UNSPACED = re.compile(
    rb"""[.!?]["')]?([A-Za-z][a-z]*)(?:[ ,'\r\n]|(?<=[A-Za-z][a-z])[.!?](?![a-z\d]))"""
)
_UNSPACED_BEHIND = re.compile(
    rb"""["'(]?(?:[A-Za-z']+-)*(?P<word>[A-Za-z']+|\$?\d[\d,]*%?)["')]?(?P<gap> *)[!?]*"""
)
_LAST_RUN = re.compile(rb"[!?]* *[^ \r\n]*")  # for reversed text
_ONE_CAPITAL = re.compile(rb"[A-Z][a-z]+ [a-z]")
_ANEW = re.compile(rb" (?:https?://|([A-Z][a-z]*)\b(?![.@-]))")
# A line of a chat log or a transcript: a time, a speaker's name, or both.
_TIME = rb"(?: \d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[\ T] )? \d\d?:\d\d(?::\d\d)? (?:\ ?[APap][Mm])?"
_SPEAKER = (
    rb"<[@+]?[\w.|-]{1,24}> | [*@]{0,2}[A-Za-z][\w.'\#-]{0,24}(?:\ [A-Z\d(][\w.')-]{0,24}){0,3}"
)
_TURN = pattern(
    rb"""[>\ ]* (?: (?P<time> [\[(]%s[\])] | %s(?=\ -\ |\ <|\ [\w\ ]{1,30}:\ ) )
    | (?:%s) (?: (?<=>) | (?:\ [\[(]%s[\])])? \*{0,2}:\*{0,2} ) ) (?:\ |$)"""
    % (_TIME, _TIME, _SPEAKER, _TIME)
)


def _last_word(behind: bytes) -> bytes:
    word = _LAST_WORD.match(behind[::-1])
    assert word is not None
    return word[0][::-1].lstrip(b"'")


def _first_word(ahead: bytes) -> bytes:
    word = _FIRST_WORD.match(ahead)
    assert word is not None
    return word[1]


def _starts_with_common_word(ahead: bytes) -> bool:
    return _first_word(ahead).lower() in english.vocabulary().words


def _word_before(behind: bytes, last: bytes) -> bytes:
    return b"".join(behind[: len(behind) - len(last)].split()[-1:])


def _is_lower(word: bytes) -> bool:
    """False of words such as mRNA and p53, which may begin a sentence as they are."""
    return word.isalpha() and word.islower()


def _is_abbreviation(last: bytes) -> bool:
    word = last.lower()
    return word not in english.vocabulary().words and bool(
        word in TITLES
        or word in ABBREVIATIONS
        or word in NUMBERINGS
        or _INITIALS.fullmatch(word)
        or english.is_shortened(last)
    )


def _may_be_abbreviation(behind: bytes, last: bytes) -> bool:
    """Whether a word is short and odd enough to be one, given that a small letter follows."""
    _, words, openers = english.vocabulary()
    if len(last) > 4 or not last.isalpha() or last in openers or english.is_filler(last):
        return False
    if last in english.UNITS and _word_before(behind, last)[-1:].isdigit():
        return True
    return last.istitle() or last in english.SHORT_FORMS or last.lower() not in words


def _may_be_title(last: bytes, word: bytes) -> bool:
    """Whether two words with capitals, a sentence's first and the next, may be as in Sra. Ruiz."""
    _, words, openers = english.vocabulary()
    is_odd = len(last) < 5 and last.istitle() and last.lower() not in words
    is_odd = is_odd and last.isalpha() and not english.is_filler(last)
    return is_odd and word.istitle() and word not in openers


def is_plain_stop(behind: bytes) -> bool:
    """Whether a full stop after this much of a sentence is neither an abbreviation nor dots."""
    last = _last_word(behind)
    return not (
        _is_abbreviation(last) or _follows_citation(behind, last) or behind.endswith((b".", b". "))
    )


def _follows_citation(behind: bytes, last: bytes) -> bool:
    """Whether `last` is short, has a capital, and comes after a number or an abbreviation."""
    if len(last) > 5 or not last.istitle():
        return False
    previous = _word_before(behind, last)
    return previous.isdigit() or (previous.endswith(b".") and previous[:-1].lower() not in TITLES)


def ends_at_stop(behind: bytes, stop: int, closers: bytes, ahead: bytes) -> bool:
    """Whether a stop ends its sentence. `closers` are the quotes and brackets that come with it."""
    word, last = _first_word(ahead), _last_word(behind)
    if ahead[:1] in _NO_START:
        # The dots of "It rained. . . . We left" stand for words that are left out after the stop.
        return bool(last[-1:].isalnum() and _DOTS_THEN_WORD.match(ahead) and is_plain_stop(behind))
    if closers:
        if closers[-1] in b"\"'" and _SOURCE.match(ahead):
            return False
    elif behind.rfind(b"(") > max(behind.rfind(b")"), 0) and b")" in ahead[:NEAR]:
        return False
    # Some people write no capitals at all.
    goes_on = _is_lower(word) and not (behind.islower() and len(behind) < NEAR)
    # Others forget one, before a word such as "we".
    starts_clause = word in english.STARTERS and not closers and ahead.startswith(word)
    if stop in b"!?":
        return _ends_at_exclamation(behind, last, stop, closers, ahead, goes_on)
    if stop != ord(".") or behind.endswith((b".", b". ")):
        # A speaker who trails off may well go on with "I".
        hesitates = word == b"I" and (behind.rstrip(b".")[-1:] == b" " or behind.count(b" ") < 4)
        return word[:1].isupper() and not hesitates and not _WORDLESS.fullmatch(behind)
    if closers in (b"", b")", b"**") and _ITEM_NUMBER.fullmatch(behind):
        return False
    if not closers and last.istitle() and _is_in_citation(behind, last, word, ahead):
        return False
    if not _is_abbreviation(last):
        if last == behind and not closers and _may_be_title(last, word):
            return False
        return not (
            goes_on and (closers or (_may_be_abbreviation(behind, last) and not starts_clause))
        )
    if not word[:1].isupper():
        # "At 9 a.m. we left" is one sentence, but not "I have a cat. we play" or "So do I. we met".
        is_certain = b"." in last or last.lower() in TITLES or last.lower() in ABBREVIATIONS
        return starts_clause and not is_certain
    return bool(closers) or _ends_at_abbreviation(behind, last, word, ahead)


def _ends_at_exclamation(
    behind: bytes, last: bytes, stop: int, closers: bytes, ahead: bytes, goes_on: bool
) -> bool:
    if dash := _DASH.match(ahead):  # The mark may be inside an aside between dashes.
        return not (_DASH.search(behind, 1) or _is_lower(_first_word(ahead[dash.end() :])))
    if closers:
        return not goes_on and not _REPORTING.match(ahead)
    if stop == ord("!") and last in english.EXCLAIMED_NAMES:
        return _first_word(ahead) in english.vocabulary().openers
    if not goes_on:
        return True
    # A name or a cry may have its own mark: "at Panic! at night", "Oh! how late it is".
    is_name = last.istitle() and (stop == ord("!") or _word_before(behind, last).istitle())
    is_name = is_name and _first_word(ahead) not in english.STARTERS
    return not (is_name or ahead.startswith(b"(") or _REPORTING_SMALL.match(ahead))


def _is_in_citation(behind: bytes, last: bytes, word: bytes, ahead: bytes) -> bool:
    """Whether a short capitalised word is one of a row of abbreviations and numbers.

    Laws, journals and scripture are cited so, often with what looks like a word: 9 Cal. App. 3d.
    """
    if len(last) > 5 or not _CITED_NEXT.match(ahead) or word in OPENERS or word.lower() in TITLES:
        return False
    is_numbered = (len(last) == 2 and word.isdigit()) or ahead.startswith(_SIGN_ALONE)
    return is_numbered or _follows_citation(behind, last) or bool(_CITED_CHAIN.match(ahead))


def _ends_at_abbreviation(behind: bytes, last: bytes, word: bytes, ahead: bytes) -> bool:
    """Whether the abbreviation `last` ends its sentence, before the capitalised `word`."""
    lowered = last.lower()
    if lowered in TITLES:
        return last == b"ms"  # milliseconds
    if lowered in NUMBERINGS:
        is_date = word.lower() in ABBREVIATIONS  # Sat. Oct. 3
        return word.isalpha() and (last.islower() or (word.istitle() and not is_date))
    if ahead[1:2] == b"." or ahead.startswith(b"No. "):
        return False
    if len(last) == 1:
        previous = _word_before(behind, last)
        is_pronoun = last == b"I" and previous.islower()
        is_unit = previous.endswith((b"/", bytes([Class.DEGREE])))
        if last.islower() or is_pronoun or is_unit or previous.lower() in english.LABELLED:
            return True
        return word in OPENERS
    if behind.count(b" ") < 3 and behind.partition(b" ")[0] in english.PREPOSITIONS:
        return word in OPENERS and word != b"I"
    if lowered in (b"a.m", b"p.m"):
        return word not in english.AFTER_TIMES and (word == b"I" or not word.isupper())
    is_unit = lowered in english.UNITS and _word_before(behind, last)[-1:].isdigit()
    if last == b"etc" or ((last.islower() or is_unit) and english.is_shortened(last)):
        return True
    if word in english.HONORIFICS:
        return not english.is_shortened(last)
    if _closes_name(behind, last) and _ONE_CAPITAL.match(ahead) and _starts_with_common_word(ahead):
        return True
    # A title is followed by a name, and many names are also words.
    return word in (OPENERS if last.istitle() and last.isalpha() else english.vocabulary().openers)


def _closes_name(behind: bytes, last: bytes) -> bool:
    """Whether an abbreviation is a name's end, as in "Salem, Ore.", some way into a sentence."""
    previous = _word_before(behind, last)
    return (
        previous.istitle()
        and previous.endswith(b",")
        and behind.count(b" ") > 3
        and last.lower() not in english.COUNTRIES
        and (last.lower() in ABBREVIATIONS - {b"st", b"ste", b"ft"} or b"." in last)
    )


def end_without_space(behind: bytes, rest: bytes) -> int:
    """Where in `rest`, which starts at a stop, a new sentence follows with no space; else 0."""
    right, run = _UNSPACED.match(rest), _LAST_RUN.match(behind[::-1])
    left = right and run and _UNSPACED_BEHIND.fullmatch(run[0][::-1])
    if not right or not left:
        return 0
    last, word = left["word"], right[1]
    if rest.startswith(b"."):
        # After a space, the stop may belong to a name such as .Net or .this.
        is_name = left["gap"] and word.islower() and word not in english.STARTERS
        ends = not (is_name or _ITEM_NUMBER.fullmatch(behind)) and english.lacks_space(last, word)
    elif word.islower():
        is_word = word in english.STARTERS or word in english.vocabulary().words
        ends = is_word and right.start(1) == 1 and not _REPORTING_SMALL.match(rest, 1)
    else:
        ends = not _REPORTING.match(rest, right.start(1))
    return right.start(1) if ends and last not in english.EXCLAIMED_NAMES else 0


def starts_anew(text: bytes, at: int) -> bool:
    """Whether a sentence starts after a face, an address or a time stamp that has no stop."""
    found = _ANEW.match(text, at, at + NEAR)
    if found is None or found[1] is None:
        return found is not None and text[at - 1] != ord("M")
    is_face = text[at - 1] in b"()"
    return is_face or (found[1] != b"I" and found[1] in english.vocabulary().openers)


def next_item(text: bytes, start: int, at: int) -> int | None:
    """Where an item ends, if the mark at `at` is the next one's on its line: "1. Cut 2. Fold"."""
    marker = _LAST_MARKER.search(text, max(at - 6, start), at)
    end = marker and _MARKER_END.match(text, at, at + NEAR)
    if not marker or not end or marker[2] in (b"0", b"1", b"a", b"A"):
        return None
    mark, number = marker.groups()
    if number.isdigit():
        earlier = b"%d" % (int(number) - 1)
    elif number.lower() in _ROMAN[1:]:
        earlier = _ROMAN[_ROMAN.index(number.lower()) - 1]
        earlier = earlier.upper() if number.isupper() else earlier
    elif number.isupper() and not _starts_with_common_word(text[end.end() - 1 : at + NEAR]):
        return None  # an initial
    else:
        earlier = bytes([number[0] - 1])
    earlier = mark + earlier + end[1] + b" "
    item = text[max(start, at - 4 * NEAR) : marker.start()]
    opens = text.startswith(earlier, start) or (end[1] == b"." and b": " + earlier in item)
    if opens and len(number) == 1 and number.isupper():
        opens = _starts_with_common_word(item.partition(earlier)[2])
    previous = b"".join(item.split()[-1:]).lower()
    if not opens or previous in LINKS or previous in english.LABELLED or previous.endswith(b"."):
        return None
    return None if previous.endswith((b",", b";")) else marker.start() - 1


def _starts_turn(lines: list[bytes], ahead: bytes) -> bool:
    """Whether the next line is a speaker's in a chat log. One line with a colon is not enough."""
    if not (turn := _TURN.match(ahead)):
        return False
    for line in reversed(lines):
        if not line.strip():
            break
        if _TURN.match(line):
            return True
    return turn["time"] is not None and ahead.startswith(b"[")


def ends_at_line_end(lines: list[bytes], ahead: bytes, opening: bytes) -> bool:
    """Whether the writer, and not hard wrapping, ended the last of some lines.

    `opening` is how the sentence starts.
    """
    previous, line = (line.strip() for line in [b"", b"", *lines][-2:])
    if len(line) > WIDEST_WRAP or _RULE.fullmatch(line) or _RULE.fullmatch(ahead):
        return True
    if _starts_turn(lines, ahead):
        return True
    word, last = _first_word(ahead), line.rpartition(b" ")[2]
    width = max(len(previous), len(ahead))
    is_prose = line[:1].islower() or (
        line.count(b" ") > 2 and not line.istitle() and (word == b"I" or word not in OPENERS)
    )
    if not is_prose:
        width = max(width, _USUAL_WRAP)
    # The next word would have fitted, with room to spare for a ragged margin.
    is_short = len(line) + 1 + len(ahead.partition(b" ")[0]) < 0.75 * width
    # A capital with a stop may be an initial.
    leads_in = line.endswith((b":", b";") if ahead[:1].isupper() else (b":", b";", b"."))
    if _ITEM.match(ahead) and (is_short or leads_in or _ITEM.match(opening)):
        return True
    if last in LINKS or last.endswith((b"-", b"(")):
        return False
    if last.lower().removesuffix(b".") in TITLES or (
        last.endswith(b".") and english.is_shortened(last[:-1])
    ):
        return False
    if len(ahead) > WIDEST_WRAP:
        return True
    if last.endswith(b","):  # Only a greeting ends so.
        return is_short and line.count(b" ") < 3 and word in OPENERS
    # A heading may be as wide as the text under it.
    opens = word in OPENERS and len(word) > 1 and ahead.startswith(word + b" ")
    is_heading = opens and line[:1].isupper() and last.isalpha()
    return is_heading or (is_short and not _is_lower(word))
