"""Decompressing gzip, bzip2 and xz, as the bytes arrive.

The file classes of `bz2` and `lzma` silently drop a later stream that is padded or damaged, so the
decompressor objects are used directly.
"""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from fastrnn.errors import InputError

_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
}
_LONGEST_SIGNATURE = 10


def decompressed(chunks: Iterator[bytes], size: int, name: str) -> Iterator[bytes]:
    """The content of a file that may be compressed. The first chunk shows any signature whole."""
    head = _head(chunks)
    if kind := _compression(head):
        chunks = _streams(chain([head], chunks), kind, size, name)
        if _compression(head := _head(chunks)):
            raise InputError(f"{name}: this is a file compressed twice; decompress it once")
    return chain([head], chunks)


def _compression(head: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if re.match(start, head)), None)


def _head(chunks: Iterator[bytes]) -> bytes:
    """Enough bytes to show a signature. No signature holds a line feed, so one is enough too."""
    head = b""
    while len(head) < _LONGEST_SIGNATURE and b"\n" not in head and (chunk := next(chunks, b"")):
        head += chunk
    return head


def _decompressor(kind: str) -> tuple[Callable[[], Any], type[Exception]]:
    """What makes a decompressor, and the error that it raises. Plain text needs neither import."""
    if kind == "bzip2":
        import bz2

        return bz2.BZ2Decompressor, OSError
    if kind == "xz":
        import lzma

        return lzma.LZMADecompressor, lzma.LZMAError
    return partial(zlib.decompressobj, wbits=31), zlib.error


def _streams(chunks: Iterator[bytes], kind: str, size: int, name: str) -> Iterator[bytes]:
    """The content of streams that follow each other, with any zeros between them."""
    new_stream, damaged = _decompressor(kind)
    stream = None
    for data in chunks:
        while stream or (data := data.lstrip(b"\0")):
            stream = stream or new_stream()
            try:
                content = stream.decompress(data, size)
            except damaged as error:
                raise InputError(f"{name}: the {kind} data is damaged ({error})") from None
            if content:
                yield content
            # Only zlib hands back the input that it has not used yet.
            data = getattr(stream, "unconsumed_tail", b"")
            if stream.eof:
                data, stream = stream.unused_data, None
            elif not content:
                break
    if stream:
        raise InputError(f"{name}: the {kind} data is cut short; copy or download the file again")
