"""Text as people save it: any line ends, byte order marks, compression, folders and pipes.

Every reader here is lazy, hands over what it has without waiting for more, and yields all that
precedes a fault before it raises InputError. The path "-" is standard input.
"""

import codecs
import os
import re
import sys
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io._counting import count_between

LINE_LIMIT = 1 << 20  # bytes in a line that is one sentence
ROW_LIMIT = 64 << 20  # bytes in a row of documents, or in any other line
READ_SIZE = 49152

FilePath = str | os.PathLike[str]

# The mark of little-endian UTF-32 begins with that of UTF-16, so it comes first.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
# How each kind of compressed file starts, its name, and the standard module that reads it.
_COMPRESSIONS = (
    (re.compile(rb"\x1f\x8b"), "gzip", "gzip"),
    (re.compile(rb"BZh[1-9](1AY&SY|\x17rE8P\x90)"), "bzip2", "bz2"),
    (re.compile(rb"\xfd7zXZ\0"), "xz", "lzma"),
)
_NOT_TEXT = {
    b"\x28\xb5\x2f\xfd": "a Zstandard file",
    b"PK\x03\x04": "a zip archive or an office document",
    b"%PDF-1.": "a PDF file",
}
_LONGEST_SIGNATURE = 10
# A byte b that does not decode stands in the text as the lone surrogate U+DC00 + b.
_UNDECODED = re.compile("[\udc00-\udcff]")
_LONE_RETURN = re.compile(r"\r(?!\n)")


class Block(NamedTuple):
    """Whole lines of a file, each ending in a line feed.

    `first_line` counts from 1. `refused` holds the numbers of the lines that were too long, and
    that stand in `text` as empty lines.
    """

    text: str
    first_line: int
    refused: tuple[int, ...]


class _UnreadableError(Exception):
    """A fault in the bytes, before its file and line are known."""


def display_name(path: FilePath) -> str:
    """What messages call a file."""
    name = os.fspath(path)
    return "standard input" if name == "-" else name


def suffix_of(path: FilePath) -> str:
    """A file's suffix in lower case, leaving out that of its compression: ".csv" for a.CSV.gz."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in (".gz", ".bz2", ".xz") else suffix


def files_under(folder: str) -> list[str]:
    """The files in a folder and in all below it, by name. Hidden ones are left out."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    files, seen = [], set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        files += [os.path.join(parent, name) for name in names if not name.startswith(".")]
    return sorted(files, key=lambda file: file.split(os.sep))


def check_readable(files: Iterable[str]) -> None:
    """Refuse a file that is missing or forbidden, before any work is done on the others."""
    for file in files:
        if file != "-" and not os.path.exists(file):
            raise InputError(f"{file}: no such file")
        if file != "-" and not os.access(file, os.R_OK):
            raise InputError(f"{file}: you may not read it")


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


def undecoded(text: str, encoding: str = "in the file's encoding") -> str | None:
    """The fault, if text that was read with `lenient` has a byte that did not decode."""
    if not count_between(text, "\udc00", "\udcff"):
        return None
    found = _UNDECODED.search(text)
    return found and (
        f"byte 0x{ord(found[0]) & 0xFF:02x} is not valid {encoding}; "
        "name the file's encoding with --encoding, such as cp1252 or utf-16-le"
    )


def read_text(
    path: FilePath,
    *,
    encoding: str | None = None,
    size: int = READ_SIZE,
    lenient: bool = False,
    on_read: Callable[[int], object] | None = None,
) -> Iterator[str]:
    """The text in non-empty pieces of about `size` bytes, with its line ends as they were saved.

    A byte order mark is dropped, and overrules `encoding`. With `lenient`, bytes that do not decode
    are left for `undecoded` to find. `on_read` is told how many bytes each read took from the file.
    """
    if encoding is not None:
        check_encoding(encoding, display_name(path))
    line, after_return = 1, False
    chunks = _decompress(_read_bytes(path, size, on_read), size)
    try:
        for piece in filter(None, _decode(chunks, encoding, lenient)):
            line += _count(piece, "\n") - (after_return and piece[0] == "\n")
            if "\r" in piece:
                line += piece.count("\r") - piece.count("\r\n")
            after_return = piece[-1] == "\r"
            yield piece
    except _UnreadableError as fault:
        raise InputError(f"{display_name(path)}, line {line}: {fault}") from None


def read_lines(path: FilePath, *, encoding: str | None = None) -> Iterator[str]:
    """The lines of a file, of up to 64 MiB, without their ends. Only LF, CRLF and CR end a line."""
    for block in read_blocks(path, encoding=encoding, line_limit=ROW_LIMIT):
        if block.refused:
            raise InputError(
                f"{display_name(path)}, line {block.first_line}: it is longer than 64 MiB"
            )
        yield from block.text[:-1].split("\n")


def read_blocks(
    path: FilePath,
    *,
    encoding: str | None = None,
    size: int = READ_SIZE,
    line_limit: int = LINE_LIMIT,
) -> Iterator[Block]:
    """The lines of a file in blocks of about `size` bytes, with no Python work for each line."""
    return blocks_of(read_text(path, encoding=encoding, size=size), line_limit)


def blocks_of(
    pieces: Iterator[str], line_limit: int, *, keep_crlf: bool = False
) -> Iterator[Block]:
    """Pieces of text as blocks of whole lines. With `keep_crlf`, no character changes its place.

    A line of more than `line_limit` bytes of UTF-8 is refused, and never held whole. It is always
    the first of its block.
    """
    pieces = _without_lone_returns(pieces) if keep_crlf else _without_returns(pieces)
    line = 1
    held: list[str] = []
    held_bytes = 0
    # A character takes at most four bytes, so only a line that crosses pieces can be too long.
    for piece in _cut_and_ended(pieces, line_limit // 4 + 1):
        first_end = piece.find("\n")
        held.append(piece if first_end < 0 else piece[:first_end])
        held_bytes += byte_length(held[-1])
        if held_bytes > line_limit:
            held.clear()
        if first_end >= 0:
            cut = piece.rfind("\n") + 1
            block = Block(
                "".join([*held, piece[first_end:cut]]),
                line,
                (line,) if held_bytes > line_limit else (),
            )
            line += _count(block.text, "\n")
            held = [piece[cut:]]
            held_bytes = byte_length(held[0])
            yield block


def byte_length(text: str) -> int:
    """The size of a text in UTF-8."""
    return len(text) if text.isascii() else len(text.encode("utf-8", "surrogatepass"))


def _count(text: str, character: str) -> int:
    return count_between(text, character, character)


def _without_returns(pieces: Iterator[str]) -> Iterator[str]:
    """The text with LF for each CRLF and CR."""
    after_return = False
    for piece in pieces:
        text = piece.removeprefix("\n") if after_return else piece
        after_return = piece[-1] == "\r"
        yield text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _without_lone_returns(pieces: Iterator[str]) -> Iterator[str]:
    """The text with LF for each CR that is not part of a CRLF."""
    held = ""
    for piece in pieces:
        text, held = held + piece.removesuffix("\r"), "\r" * piece.endswith("\r")
        yield _LONE_RETURN.sub("\n", text) if "\r" in text else text
    yield "\n" * len(held)


def _cut_and_ended(pieces: Iterator[str], longest: int) -> Iterator[str]:
    """Pieces of at most `longest` characters, with a line feed after the last line too."""
    last = "\n"
    for piece in filter(None, pieces):
        last = piece[-1]
        for start in range(0, len(piece), longest):
            yield piece[start : start + longest]
    if last != "\n":
        yield "\n"


def _read_bytes(
    path: FilePath, size: int, on_read: Callable[[int], object] | None
) -> Iterator[bytes]:
    """What each read of the file returns, however little that is."""

    def drain(read: Callable[[int], bytes | None]) -> Iterator[bytes]:
        while (chunk := read(size)) != b"":
            if chunk is None:  # Another program left the descriptor non-blocking.
                time.sleep(0.005)
                continue
            if on_read:
                on_read(len(chunk))
            yield chunk

    try:
        if os.fspath(path) != "-":
            with open(path, "rb", buffering=0) as file:
                yield from drain(file.read)
        elif sys.stdin is None:
            raise InputError("standard input is closed")
        else:
            # A daemon thread that waits while it holds the buffer's lock aborts Python's exit.
            yield from drain(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer).read)
    except OSError as error:
        cause = "is a folder, not a file" if os.path.isdir(path) else error.strerror or error
        raise InputError(f"{display_name(path)}: {cause}") from None


def _read_head(chunks: Iterator[bytes]) -> bytes:
    """Enough of the start to show a signature. None holds a line end, so that is enough too."""
    head = b""
    for chunk in chunks:
        head += chunk
        if len(head) >= _LONGEST_SIGNATURE or b"\n" in head or b"\r" in head:
            break
    return head


class _ChunkFile:
    """Chunks as a file for a decompressor. A long read returns what has arrived."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.rest = chunks, b""

    def read(self, size: int) -> bytes:
        # gzip takes a short read of its two-byte signature for damage.
        while len(self.rest) < (size if size <= 2 else 1) and (chunk := next(self.chunks, b"")):
            self.rest += chunk
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken


def _decompress(chunks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Unpacks at most `size` bytes at a time, and passes bytes that are not compressed through."""
    head = _read_head(chunks)
    chunks = chain([head], chunks)
    for signature, kind, module in _COMPRESSIONS:
        if signature.match(head):
            return _unpacked(_ChunkFile(chunks), kind, module, size)
    return chunks


def _unpacked(packed: _ChunkFile, kind: str, module_name: str, size: int) -> Iterator[bytes]:
    module = import_module(module_name)
    try:
        with module.open(packed) as file:
            yield from iter(lambda: file.read1(size), b"")
        # bz2 and lzma stop quietly at a later stream that they cannot start.
        if packed.read(size).strip(b"\0"):
            raise OSError("more data follows its end")
    except EOFError:
        cause = "cut short; copy or download the file again"
        raise _UnreadableError(f"the {kind} data is {cause}") from None
    except (OSError, zlib.error, getattr(module, "LZMAError", OSError)) as error:
        raise _UnreadableError(f"the {kind} data is damaged ({error})") from None


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return chr(0xDC00 + error.object[error.start]), error.end


codecs.register_error("fastrnn.undecoded", _stand_in)


def _decode(chunks: Iterator[bytes], encoding: str | None, lenient: bool) -> Iterator[str]:
    head = _read_head(chunks)
    kinds = [kind for signature, kind in _NOT_TEXT.items() if head.startswith(signature)]
    kinds += ["a file compressed twice" for signature, *_ in _COMPRESSIONS if signature.match(head)]
    if kinds:
        raise _UnreadableError(f"this is {kinds[0]}; only text, gzip, bzip2 and xz can be read")
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    name = _MARKS.get(mark, encoding or "utf-8")
    try:
        for piece in codecs.iterdecode(
            chain([head[len(mark) :]], chunks), name, "fastrnn.undecoded"
        ):
            # UTF-16 without a mark is often valid UTF-8, and only its zeros give it away.
            nul = encoding is None and _count(piece, "\0")
            good = piece.partition("\0")[0] if nul else piece
            if not lenient and (fault := undecoded(good, name)):
                yield _UNDECODED.split(good, 1)[0]
                raise _UnreadableError(fault)
            yield good
            if nul:
                raise _UnreadableError(
                    "NUL byte: if this is UTF-16 without a byte order mark, use --encoding "
                    f"utf-16-le or utf-16-be; --encoding {name} reads NUL as white space"
                )
    except UnicodeError as error:
        raise _UnreadableError(
            f"not valid {name} ({error}); name another with --encoding, such as utf-16-le"
        ) from None
