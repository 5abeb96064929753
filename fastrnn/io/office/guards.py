"""Clear errors for files that are encrypted, damaged or too large to unpack."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from fastrnn.base.escaping import printable
from fastrnn.errors import FastrnnError, InputError

MIB = 1 << 20
ENCRYPTED = "it is encrypted; save a copy without a password"
# How .doc and .xls files start. Office also wraps an encrypted .docx or .xlsx in this format.
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


class Unreadable(Exception):
    """Why a file cannot be read. `reading` adds the file's name."""


@contextmanager
def reading(name: str, expected: str) -> Iterator[None]:
    """Turn whatever goes wrong while a library reads a file into an `InputError`."""
    try:
        yield
    except Unreadable as error:
        raise InputError(f"{name}: {error}") from None
    except (FastrnnError, MemoryError, Warning):
        raise
    except BaseException as error:
        # A panic in a Rust library is not an `Exception`.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = printable(" ".join(str(error).split())[:120]) or type(error).__name__
        raise InputError(f"{name}: it is damaged, or is not {expected} ({cause})") from error


class Allowance:
    """How much a file may unpack to: 100 times its size, but between 8 and 256 MiB."""

    def __init__(self, content: bytes) -> None:
        self.limit = min(max(100 * len(content), 8 * MIB), 256 * MIB)
        self._spent = 0

    def spend(self, size: int) -> None:
        """Count unpacked bytes, and refuse the file once they pass the limit."""
        self._spent += size
        if self._spent > self.limit:
            raise Unreadable(
                f"it unpacks to over {self.limit // MIB} MiB, the limit for a file of its size;"
                " if it is not a compression bomb, divide it or save it as text"
            )


def refuse_encrypted(content: bytes) -> None:
    """Refuse a Word or Excel file that was saved with a password."""
    if content.startswith(COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable(ENCRYPTED)


def checked_archive(content: bytes) -> zipfile.ZipFile:
    """The zip archive of a Word or Excel file, once each member is known to be safe to unpack."""
    archive, allowance = zipfile.ZipFile(BytesIO(content)), Allowance(content)
    for member in archive.infolist():
        if member.flag_bits & 1:
            raise Unreadable(ENCRYPTED)
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise zipfile.BadZipFile("Office does not use its method of compression")
        member.file_size = 2 * allowance.limit  # The size that it declares may be false.
        with archive.open(member) as stream:
            while chunk := stream.read(MIB):
                allowance.spend(len(chunk))
    return archive
