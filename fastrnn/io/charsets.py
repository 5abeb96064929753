"""Choosing the encoding of a file that has no byte order mark."""

import codecs
import re

from fastrnn.errors import InputError

# The encodings for which Python's codec of the same name is missing, or has fewer characters.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "GBK": "gb18030", "windows-874": "cp874"}
# Excel on a Mac saves in Mac Roman, which the detector lacks. Read as Windows-1252, its quotes,
# dashes and accents are capitals inside words, as in "cafŽ" and "IÕm".
_MAC_ROMAN = re.compile(rb"[a-z]{2}[\x8a\x8c\x8e\x9f\xc9\xca\xd0-\xd5]|[A-Za-z]\xd5[a-z]")
_META_CHARSET = re.compile(rb"<meta\b[^<>]{0,200}charset[^<>]{0,200}>", re.IGNORECASE)


def choose_encoding(sample: bytes, named: str | None, place: str) -> str:
    """The encoding of a file, from the first of its chunks that is not ASCII.

    That is UTF-8 if the sample is UTF-8, and else the `named` encoding, or else Windows-1252. A
    sample that looks like another encoding is refused, because such a guess is often wrong.
    """
    text, _ = codecs.utf_8_decode(sample, "surrogateescape", False)
    invalid = len(text) - len(text.encode("utf-8", "ignore").decode())
    valid = len(text) - len(text.encode("ascii", "ignore")) - invalid
    # A UTF-8 file with a stray byte stays UTF-8, so that the byte is reported.
    if valid and invalid <= (0 if named else valid):
        return "utf-8"
    if named:
        return named
    from turbohtml.detect import Detection, detect

    guess = detect(sample)
    if guess.language not in ("Chinese", "Japanese", "Korean"):
        # This is the guess of a browser on a British site, which leans to Western languages.
        guess = detect(sample, Detection(tld="uk"))
    if guess.encoding not in ("windows-1252", None):
        codec = _CODECS.get(guess.encoding, guess.encoding)
    elif _MAC_ROMAN.search(sample):
        codec = "mac_roman"
    else:
        return "cp1252"
    if guess.encoding == "UTF-8" or b"\0" in sample:
        return "utf-8"
    raise InputError(
        f"{place}: the text is neither UTF-8 nor Windows-1252; name its encoding with --encoding "
        f"(it may be {codec})"
    )


def declared_encoding(start: bytes) -> str | None:
    """The encoding that the start of a web page declares, unless that is UTF-8."""
    if not (tag := _META_CHARSET.search(start)):
        return None
    from turbohtml.detect import detect

    name = detect(tag[0]).encoding
    return None if name in ("UTF-8", None) else _CODECS.get(name, name)
