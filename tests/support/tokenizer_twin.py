"""The scanner's rules as regular expressions, for sentences that are their own skeleton."""

import re

from fastrnn.languages.english import words as english

FUSED = {word.replace(b"|", b"").decode(): word.index(b"|") for word in english.FUSED}


def listed(words):
    return "(?:" + "|".join(re.escape(word.decode()) for word in words) + ")"


CLITIC, ELIDED, NUMBERING = map(listed, (english.CLITICS, english.ELIDED, english.NUMBERINGS))
ABBREVIATION = listed(english.TITLES | english.ABBREVIATIONS)
HOST_BYTE = r"(?:\w|[-.](?=\w))"
# The word so far, and the punctuation that it goes on past.
LINKS = [
    (rf"(?![a-z]{{3,32}}$).*|{NUMBERING}", r"\.\w"),
    (r".*", r"\.[a-z_]"),
    (rf"(?=..){listed(english.PREFIXES)}", r"-\w"),
    (listed(english.PREFIXES), r"-[a-z]{3}"),
    (r".*[a-z]", rf"'(?!{CLITIC}\b)[a-z]"),
    (r"(?=.*[a-z_]).{1,3}", r"&[a-z]{1,2}(?![a-z;])"),
    (r"[^a-z_]*", r",\d{3}(?!\d)|:[0-5]\d(?!\d)|/\d"),
]


def length(pattern, text):
    found = re.match(pattern, text)
    return found.end() if found else 0


def with_path(text, start):
    depth, end = 0, start
    for index, character in enumerate(text[start:], start):
        depth += (character == "(") - (character == ")")
        if depth < 0 or character in '<>"[]{}':
            break
        if character not in ".,;:!?'(*":
            end = index + 1
    return end


def address(text):
    if start := length(r"[a-z]{1,8}://|www\.(?=\w)", text):
        return with_path(text, start)
    name = text[: length(r"(?:mailto:)?(?:\w|[-.+@](?=\w))*", text)]
    if re.search(r"@[^@]*\.[^@]*$", name):
        return len(name)
    host = length(rf"(?:mailto:)?{HOST_BYTE}*\.{listed(english.DOMAINS)}\b", name)
    if host and length(r"/|:\d\d", text[host:]):
        return with_path(text, host)
    return 0 if name[host:].startswith(".") else host


def file_path(text):
    root = length(r"~/|\.\.?[/\\]|\\\\|[a-z]:[/\\]", text)
    root = root or length(r"([$%])(?:[a-z]{3,}\1?|[a-z]{2}\1)[/\\]", text)
    rest = text[root : root + length(r"[-\w/\\.~+$%]*", text[root:])]
    if wrong := re.search(r"(?<=/)/|(?<=\\)\\|(?<=\.)(?<!\.\.)[/\\]", rest):
        rest = rest[: wrong.start()]
    end = length(r".*\w(?:.*[/\\])?", rest)
    name = re.split(r"[/\\]", rest)[-1]
    slashes = len(re.findall(r"[/\\]", rest))
    if root or (length("/[a-z]", text) and slashes > 1 + (len(rest) - len(name) == end)):
        return end and root + end
    dot = length(r".*\.(?=[a-z])", name) - 1
    return end if slashes and dot > 1 and end - (len(rest) - len(name) + dot) <= 6 else 0


def lacks_space(word, rest):
    """Both are in their own case."""
    right = re.match(r"\.([A-Za-z]++)(?![\w(]|\.\w)", rest)
    return word.isalpha() and right and english.lacks_space(word.encode(), right[1].encode())


def keeps_stop(written, rest):
    word = written.lower()
    if not word[-1].isalpha() or re.match(r"""\.\.|["')\]} ]*$""", rest):
        return False
    return bool(
        length(r" *[,;]", rest)
        or re.fullmatch(rf"{ABBREVIATION}|[a-z]|([a-z]{{1,2}}\.)+[a-z]{{1,2}}", word)
        or (re.fullmatch(NUMBERING, word) and length(r" *\d", rest))
        or english.is_shortened(written.encode())
    )


def word_length(written, quoted):
    text = written.lower()
    number = length(r"(?=\d)(\d|\.(?=\d)|,(?=\d{3}(?!\d))|:(?=[0-5]\d(?!\d)))*", text)
    unit = length(rf"([ap]\.m|{listed(english.UNITS)})\b", text[number:])
    if number and unit and (unit > 1 or written[number].islower() or text[number] in "vw"):
        return number
    end = length(r"\d{4}-\d\d-\d\d(t\d\d:\d\d:\d\d|\b)|\d{3}-\d{3}-\d{4}\b|mm-h|x-ray", text)
    while True:
        end += length(r"\w*", text[end:])
        word, rest = text[:end], text[end:]
        if end > 1 and length(r"n't\b", text[end - 1 :]):
            return end - 1
        if lacks_space(written[:end], written[end:]):
            break
        if not any(re.fullmatch(left, word) and length(right, rest) for left, right in LINKS):
            break
        end += 1
    if (first := FUSED.get(word)) and (end > 3 or written[1].islower()):
        return first
    if rest.startswith("."):
        return end + keeps_stop(written[:end], rest[1:])
    if re.fullmatch(".?[a-z]", word) and rest.startswith("$"):
        return end + 1
    if not quoted and re.fullmatch(rf"..+in|{listed(english.CLIPPED)}", word) and rest[:1] == "'":
        return end + length(r"'(?![\w'])", rest)
    return end + (length(r"(\+\+?+|##?+)(?![\w/])", rest) if re.fullmatch("[a-z].?.?", word) else 0)


def clipped_length(text, opens):
    if opens:
        return length(rf"''|'n'(?!\w)|'t(?=(is|was)\b)|'({CLITIC}|{ELIDED}|\d\ds?)(?![\w'])", text)
    return length(rf"''|'n'(?!\w)|'{CLITIC}\b", text)


def punctuation_length(text, alone):
    face = r"[:;=][-'^]?+(\(+|\)+)(?= |$)"
    if alone:
        face = r"[:;=][-'^]?+(\(+|\)+|[][dpo/\\|*])(?=[ .,!?]|$)|(<3|\^_\^|-_-)(?!\w)"
    return length(rf"&[a-z]{{2,6}};|``|{face}|[!?]+|(?P<same>[-.*=#/+<>~|&$^])(?P=same)*|.", text)


def with_apostrophes(run):
    """Backticks inside words are apostrophes, up to the first that is not inside one."""
    end = length(r"([^`]|(?<=[A-Za-z])`(?=[A-Za-z]))*", run[0])
    return run[0][:end].replace("`", "'") + run[0][end:]


def closed_up(sentence):
    """The sentence without the spaces inside its contractions, and each character's old place."""
    spaced = re.compile(
        rf"""(?<![a-z]) (?: (?P<t>{listed(english.NEGATED)}) | (?P<any>{listed(english.HOSTS)})
            | [a-z]+ ) (?! ['`][a-z] ) (?P<before>\ ?) (?P<mark>['`]) (?P<after>\ ?)
        (?= (?: (?(t)t|(?!)) | (?(any){CLITIC}|(?!)) | (?<!`)(?<!`\ )s ) (?![\w'`-])
            (?: (?<=.) (?! \ (?P=mark) ) | (?P<unquoted>) ) )""",
        re.VERBOSE | re.IGNORECASE,
    )
    dropped, text = set(), list(sentence)
    for found in spaced.finditer(sentence):
        if not (found["before"] and found["unquoted"] is not None):
            dropped |= {*range(*found.span("before")), *range(*found.span("after"))}
            text[found.start("mark")] = "'"
    places = [place for place in range(len(sentence)) if place not in dropped]
    return "".join(text[place] for place in places), places


def tokenize(sentence):
    """The tokens of a short sentence of printable ASCII, with no escaped brackets."""
    closed, places = closed_up(sentence)
    cased = re.sub(r"\S+", with_apostrophes, closed)
    lowered = cased.lower()
    tokens, at, quoted = [], 0, False
    while (at := at + length(" *", lowered[at:])) < len(lowered):
        text, before = lowered[at:], (" " + lowered)[at]
        written = cased[at:]
        size = length(r"\w", text) and address(text.partition(" ")[0])
        if size or (before in " ([{<\"'`=*" and (size := file_path(text))):
            pass
        elif length(r"\w", text):
            size = word_length(written, quoted)
        elif text[0] == "'":
            opens = not length(r"[\w.,!?)]", before)
            if not (size := clipped_length(text, opens)):
                size, quoted = 1, opens and bool(text[1:2].strip())
        elif length(r"""\W[#@][a-z]|[^\w)\]"']\.\d""", before + text):
            size = 1 + word_length(written[1:], quoted)
        else:
            size = punctuation_length(text, before == " ")
            quoted = size == 1 if text[0] == "`" else quoted
        tokens.append(sentence[places[at] : places[at + size - 1] + 1])
        at += size
    return tokens
