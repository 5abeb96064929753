"""Output files that take the place of older ones whole, or not at all."""

from __future__ import annotations

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import BinaryIO

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError

# Windows cannot replace a file while another program, such as a virus scanner, has it open.
_SECONDS_BEFORE_RETRIES = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6) if sys.platform == "win32" else ()
_MOST_LINKS = 40


def _descriptor(path: FilePath) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    link = os.path.abspath(path)
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(link)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(link):
            break
        link = os.path.join(folder, os.readlink(link))
    return None


def is_special(path: FilePath) -> bool:
    """Whether the path is a device, a pipe or an open file, which is never replaced."""
    is_device = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return is_device or _descriptor(path) is not None


def _open_special(path: FilePath) -> BinaryIO:
    # Opening /dev/stdout by name would empty a file that the shell had opened for appending.
    descriptor = _descriptor(path)
    return open(path if descriptor is None else os.dup(descriptor), "wb")


def _hidden_beside(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:50]}.{os.urandom(4).hex()}.part")


def _put_in_place(written: str, target: str) -> None:
    if os.path.isfile(target):
        os.chmod(written, stat.S_IMODE(os.stat(target).st_mode))
    for seconds in _SECONDS_BEFORE_RETRIES:
        with suppress(PermissionError):
            return os.replace(written, target)
        time.sleep(seconds)
    return os.replace(written, target)


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because its reader has gone. Windows reports that as EINVAL."""
    on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return on_windows or isinstance(error, BrokenPipeError)


@contextmanager
def _reporting_faults(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise InputError(f"{os.fspath(path)}: cannot write: {error.strerror}") from None


@contextmanager
def replacing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete and on the disk."""
    with _reporting_faults(path):
        if is_special(path):
            with _open_special(path) as file:
                yield file
            return
        target = os.path.realpath(path)
        hidden = _hidden_beside(target)
        try:
            with open(hidden, "xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            _put_in_place(hidden, target)
        finally:
            with suppress(OSError):
                os.unlink(hidden)


def _flushing(file: BinaryIO) -> Callable[[bytes], None]:
    def write(data: bytes) -> None:
        file.write(data)
        file.flush()

    return write


class _PartialFile:
    """A new file beside the target: NAME.partial, or NAME.partial2 if that is taken, and so on."""

    def __init__(self, target: str) -> None:
        folder, name = os.path.split(target)
        stem = os.path.join(folder, os.fsdecode(os.fsencode(name)[:200]))
        self.size = 0  # of the writes that were completed
        for number in count(1):
            self.name = f"{stem}.partial{number if number > 1 else ''}"
            with suppress(FileExistsError):
                self.file = open(self.name, "xb", buffering=0)  # noqa: SIM115
                break
        # What is private in the older file is private in this one.
        with suppress(OSError):
            os.chmod(self.name, stat.S_IMODE(os.stat(target).st_mode) | stat.S_IWUSR)

    def write(self, data: bytes) -> None:
        self.file.seek(self.size)
        rest = memoryview(data)
        while rest:
            rest = rest[self.file.write(rest) :]
        self.size += len(data)

    def keep_finished(self) -> bool:
        """Cut off any write that was not completed. Returns whether anything is left."""
        with suppress(OSError):
            self.file.close()
            if self.size:
                os.truncate(self.name, self.size)
            else:
                os.unlink(self.name)
        return os.path.exists(self.name)


@contextmanager
def partial_output(path: FilePath | None) -> Iterator[Callable[[bytes], None]]:
    """Like `replacing`, for a long run. Yields a function that writes. None is standard output.

    If the run fails, completed writes stay beside `path`, and a note on the exception says where.
    """
    if path is None:
        yield _flushing(sys.stdout.buffer)
        return
    if is_special(path):
        with _reporting_faults(path), _open_special(path) as file:
            yield _flushing(file)
        return
    target, partial = os.path.realpath(path), None
    try:
        with _reporting_faults(path):
            partial = _PartialFile(target)
            yield partial.write
            os.fsync(partial.file.fileno())
            partial.file.close()
            _put_in_place(partial.name, target)
    except BaseException as error:
        if partial and partial.keep_finished():
            shown = partial.name
            if not os.path.islink(path):
                shown = os.path.join(os.path.dirname(path), os.path.basename(shown))
            error.add_note(f"the finished part is in {shown}")
        raise


def _is_same_file(output: os.stat_result, source: FilePath) -> bool:
    with suppress(OSError):
        return os.path.samestat(output, os.fstat(0) if source == "-" else os.stat(source))
    return False


def _overlaps(output: FilePath, source: FilePath) -> bool:
    if os.path.isdir(source):
        folder = os.path.join(os.path.realpath(source), "")
        return os.path.realpath(output).startswith(folder)
    if os.path.exists(output):
        return _is_same_file(os.stat(output), source)
    return os.path.realpath(output) == os.path.realpath(source)


def check_standard_output(inputs: Iterable[FilePath]) -> None:
    """Refuse to read the file that standard output goes to: that would never end."""
    try:
        output = os.fstat(sys.stdout.fileno())
    except (OSError, ValueError):
        return
    for source in inputs if stat.S_ISREG(output.st_mode) else ():
        if _is_same_file(output, source):
            name = "standard input" if source == "-" else os.fspath(source)
            raise InputError(f"{name}: the output is also an input; choose another path")


def check_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or that is also an input."""
    name, special = os.fspath(path), is_special(path)
    if special and not os.path.isfile(path):
        return
    if not os.path.basename(name) or os.path.isdir(path):
        raise InputError(f"{name or repr(name)}: cannot write: it names a folder, not a file")
    for source in inputs:
        if _overlaps(path, source):
            where = "inside an input folder" if os.path.isdir(source) else "also an input"
            raise InputError(f"{name}: the output is {where}; choose another path")
    if not special:
        with _reporting_faults(path):
            with suppress(FileNotFoundError):
                os.stat(path)
            trial = _hidden_beside(os.path.realpath(path))
            try:
                open(trial, "xb").close()
            finally:
                with suppress(OSError):
                    os.unlink(trial)
