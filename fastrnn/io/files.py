"""Text from files and pipes, whatever its compression, byte order mark and line ends.

Every function here is lazy, and yields what has arrived without waiting for more. It yields all
that precedes a fault before it raises InputError. The path "-" is standard input.
"""

import codecs
import io
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import chain
from typing import NamedTuple

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.io.charsets import choose_encoding
from fastrnn.io.compression import decompressed
from fastrnn.text._lines import count_line_feeds

LINE_LIMIT = 1 << 20  # bytes in a line that is one sentence
ROW_LIMIT = 64 << 20  # bytes in a row of a table, or in any other line
READ_SIZE = 49152

# The mark of little-endian UTF-32 begins with that of UTF-16, so it comes first.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
    b"PK\x03\x04": "a zip archive or an office document",
    b"\xd0\xcf\x11\xe0": "an older Office document",
    b"%PDF-1.": "a PDF file",
    b"PAR1\x15": "a Parquet file",
    b"\x89PNG\r\n": "an image",
    b"\xff\xd8\xff": "an image",
}
# The lock, backup and system files that editors, operating systems and unfinished runs leave.
_STRAY = re.compile(
    r"\..*|~\$.*|.*~|#.*#|.*\.(bak|orig|swp|tmp|lock|wbk|lnk|partial\d*)|.*:Zone\.Identifier|Icon\r"
    r"|desktop\.ini|(eh)?thumbs\.db|__MACOSX|__pycache__|\$RECYCLE\.BIN|_SUCCESS",
    re.IGNORECASE,
)


class UnsupportedFormatError(InputError):
    """A file that is not text, or is in a format that has no reader."""

    def __init__(self, name: str, kind: str) -> None:
        super().__init__(name, kind)

    def __str__(self) -> str:
        return "{}: this is {}, which cannot be read as text".format(*self.args)


class Block(NamedTuple):
    """Whole lines of a file, each ending in a line feed.

    `first_line` counts from 1. `refused` holds the numbers of the lines that were too long, which
    are empty lines in `text`.
    """

    text: str
    first_line: int
    refused: tuple[int, ...]


def display_name(path: FilePath) -> str:
    """The name of a file in messages."""
    name = os.fspath(path)
    return "standard input" if name == "-" else name


def suffix_of(path: FilePath) -> str:
    """A file's suffix in lower case, leaving out that of its compression: ".csv" for a.CSV.gz."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in (".gz", ".bz2", ".xz") else suffix


def files_under(folder: str) -> list[str]:
    """The files in a folder and its subfolders, sorted by name, without hidden and stray ones."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _STRAY.fullmatch(name))
        files += [os.path.join(parent, name) for name in names if not _STRAY.fullmatch(name)]
    return sorted(files, key=lambda file: file.split(os.sep))


def check_readable(files: Iterable[str]) -> None:
    """Refuse a file that is missing or forbidden, before any work is done on the others."""
    for file in files:
        if file != "-" and not os.access(file, os.R_OK):
            cause = "you may not read it" if os.path.exists(file) else "no such file"
            raise InputError(f"{file}: {cause}")


def check_encoding(encoding: str, place: str) -> None:
    """Refuse a name that is not that of a text encoding. The message starts with `place`."""
    try:
        # Unlike a look-up, this also refuses codecs that are not for text, such as base64.
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{place}: unknown encoding {encoding!r}; "
            "--encoding takes names such as utf-8, cp1252 or shift_jis"
        ) from None


def read_bytes(
    path: FilePath, size: int = READ_SIZE, on_read: Callable[[int], object] | None = None
) -> Iterator[bytes]:
    """The content of a file, decompressed, in chunks of about `size` bytes.

    `on_read` is called with the number of bytes that each read took from the file.
    """

    def chunks(read: Callable[[int], bytes | None]) -> Iterator[bytes]:
        while (chunk := read(size)) != b"":
            if chunk is None:  # Another program left the descriptor non-blocking.
                time.sleep(0.005)
                continue
            if on_read:
                on_read(len(chunk))
            yield chunk

    is_stdin, name = os.fspath(path) == "-", display_name(path)
    if is_stdin and sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if is_stdin else open(path, "rb") as file:
            # An unbuffered read returns what has arrived, and holds no lock while it waits.
            yield from decompressed(chunks(getattr(file, "raw", file).read), size, name)
    except OSError as error:
        cause = "is a folder, not a file" if os.path.isdir(path) else error.strerror or error
        raise InputError(f"{name}: {cause}") from None


def decoding_fault(text: str, encoding: str = "in the file's encoding") -> tuple[int, str] | None:
    """The index of the first byte that did not decode in leniently read text, and a message."""
    if text.isascii():
        return None
    with suppress(UnicodeEncodeError):
        text.encode()  # This is quicker than the search.
        return None
    if not (found := re.search("[\udc80-\udcff]", text)):
        return None
    return found.start(), (
        f"byte 0x{ord(found[0]) & 0xFF:02x} is not valid {encoding}; "
        "name the file's encoding with --encoding, such as cp1252 or utf-16-le"
    )


def decode(
    chunks: Iterator[bytes], name: str, encoding: str | None = None, *, lenient: bool = False
) -> Iterator[str]:
    """The text of `read_bytes` in non-empty chunks. Line ends are kept, and no CRLF is divided.

    A byte order mark is dropped, and gives the encoding. Without one, `choose_encoding` gives it.
    With `lenient`, a byte that does not decode becomes a lone surrogate for `decoding_fault`.
    """
    head = next(chunks, b"")
    for signature, kind in _NOT_TEXT.items():
        if head.startswith(signature):
            raise UnsupportedFormatError(name, kind)
    mark = next(filter(head.startswith, _BYTE_ORDER_MARKS), b"")
    codec, line = _BYTE_ORDER_MARKS.get(mark, encoding or "utf-8"), 1
    # An encoding such as UTF-16 cannot be mistaken for UTF-8, and is simply used.
    chosen = bool(mark) or "\n".encode(codec) != b"\n"
    decoder = codecs.getincrementaldecoder(codec)("surrogateescape")
    line_ends = io.IncrementalNewlineDecoder(None, translate=False)
    for chunk in chain([head[len(mark) :]], chunks, [None]):
        if chunk and not chosen and not chunk.isascii():
            # The first character that is not ASCII must be whole.
            while chunk[-1] > 127 and chunk[:-3].isascii() and (more := next(chunks, b"")):
                chunk += more
            codec, chosen = choose_encoding(chunk, encoding, name), True
            decoder = codecs.getincrementaldecoder(codec)("surrogateescape")
        try:
            text = line_ends.decode(decoder.decode(chunk or b"", chunk is None), chunk is None)
            fault = None if lenient else decoding_fault(text, codec)
        except UnicodeError as error:
            advice = "name another with --encoding, such as utf-16-le"
            text, fault = "", (0, f"not valid {codec} ({error}); {advice}")
        text = text[: fault[0]] if fault else text
        # UTF-16 without a mark is often valid UTF-8, and only its zeros give it away.
        if encoding is None and (zero := text.find("\0")) >= 0:
            advice = f"utf-16-le or utf-16-be; --encoding {codec} reads NUL as white space"
            cause = (
                f"NUL byte: if this is UTF-16 without a byte order mark, use --encoding {advice}"
            )
            text, fault = text[:zero], (zero, cause)
        line += count_line_feeds(_with_line_feeds(text))
        if text:
            yield text
        if fault:
            raise InputError(f"{name}, line {line}: {fault[1]}")


def read_text(
    path: FilePath, *, encoding: str | None = None, size: int = READ_SIZE
) -> Iterator[str]:
    """The text of a file in chunks of about `size` bytes, with its line ends as they were saved."""
    if encoding is not None:
        check_encoding(encoding, display_name(path))
    return decode(read_bytes(path, size), display_name(path), encoding)


def read_blocks(
    path: FilePath,
    *,
    encoding: str | None = None,
    size: int = READ_SIZE,
    line_limit: int = LINE_LIMIT,
) -> Iterator[Block]:
    """The lines of a file in blocks of about `size` bytes, with no Python work for each line."""
    return blocks_of(read_text(path, encoding=encoding, size=size), line_limit)


def read_lines(path: FilePath, *, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, of up to 64 MiB, without their ends. Only LF, CRLF and CR end a line."""
    for block in whole_blocks(read_text(path, encoding=encoding), display_name(path)):
        yield from block.text[:-1].split("\n")


def whole_blocks(texts: Iterable[str], name: str, *, keep_crlf: bool = False) -> Iterator[Block]:
    """Like `blocks_of`, but a line of more than 64 MiB is an error."""
    for block in blocks_of(texts, ROW_LIMIT, keep_crlf=keep_crlf):
        if block.refused:
            raise InputError(f"{name}, line {block.first_line}: it is longer than 64 MiB")
        yield block


def blocks_of(texts: Iterable[str], line_limit: int, *, keep_crlf: bool = False) -> Iterator[Block]:
    """Chunks of text as blocks of whole lines. With `keep_crlf`, no character changes its offset.

    A line of more than `line_limit` bytes of UTF-8 is refused, and never held whole. The limit must
    exceed the size of a chunk, so that such a line is always the first of its block.
    """
    line, size = 1, 0
    unfinished: list[str] = []  # the start of a line, of `size` bytes
    for chunk in chain(texts, [None]):
        text = "\n" * (size > 0) if chunk is None else _with_line_feeds(chunk, keep_crlf)
        end_of_line, line_feed, rest = text.partition("\n")
        size += byte_length(end_of_line)
        unfinished.append(end_of_line)
        if size > line_limit:
            unfinished.clear()
        if line_feed:
            cut = rest.rfind("\n") + 1
            lines = "".join([*unfinished, "\n", rest[:cut]])
            yield Block(lines, line, (line,) if size > line_limit else ())
            line += count_line_feeds(lines)
            unfinished, size = [rest[cut:]], byte_length(rest[cut:])


def byte_length(text: str) -> int:
    """The size of a text in UTF-8."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def _with_line_feeds(text: str, keep_crlf: bool = False) -> str:
    """The text with LF in place of each lone CR and, unless they are kept, of each CRLF."""
    if "\r" not in text:
        return text
    return re.sub(r"\r(?!\n)", "\n", text if keep_crlf else text.replace("\r\n", "\n"))
