"""Finding the files that a run reads, and choosing the input mode of each."""

from __future__ import annotations

import os
import stat
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastrnn.base.settings import SettingError
from fastrnn.errors import InputError
from fastrnn.io.files import check_encoding, check_readable, files_under, suffix_of

LINE_MODES, ROW_MODES = ("lines", "tokens", "tagged"), ("jsonl", "csv")
# The mode and the markup that a suffix stands for.
_BY_SUFFIX = {
    ".jsonl": ("jsonl", None),
    ".ndjson": ("jsonl", None),
    ".csv": ("csv", None),
    ".tsv": ("csv", None),
    ".md": ("text", "markdown"),
    ".markdown": ("text", "markdown"),
    ".html": ("text", "html"),
    ".htm": ("text", "html"),
}


class Source(NamedTuple):
    """One file. `size` is in bytes, or None for a pipe or a device."""

    path: str
    mode: str
    markup: str | None
    size: int | None


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The options that say what to read, with the files that they come to."""

    sources: Sequence[Source]
    folders: Sequence[str] = ()
    encoding: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    keep_going: bool = False

    @property
    def needs_parser(self) -> bool:
        """False if there are only treebanks."""
        return any(source.mode != "trees" for source in self.sources)


def _size(path: str) -> int | None:
    try:
        found = os.fstat(0) if path == "-" else os.stat(path)
    except OSError:
        return None
    return found.st_size if stat.S_ISREG(found.st_mode) else None


def _files(path: str, mode: str | None, encoding: str | None) -> list[str]:
    if path == "-" or not os.path.isdir(path):
        return [path]
    if mode == "trees":
        from fastrnn.io.treebank.reader import treebank_files

        return treebank_files(path, encoding)
    # A pipe or a device that lies in a folder was not asked for, and reading it might never end.
    files = [file for file in files_under(path) if os.path.isfile(file) or not os.path.exists(file)]
    if not files:
        raise InputError(f"{path}: the folder holds no files")
    return files


def _by_suffix(path: str, with_treebanks: bool) -> tuple[str, str | None] | None:
    suffix = suffix_of(path)
    if with_treebanks and suffix and suffix not in _BY_SUFFIX:
        from fastrnn.io.treebank.reader import SUFFIXES

        return ("trees", None) if suffix in SUFFIXES else None
    return _BY_SUFFIX.get(suffix)


def _warn_of_suffixes(files: Sequence[str]) -> None:
    """Once for each kind of file that is about to be read as a sentence a line."""
    firsts = {_by_suffix(file, False): file for file in reversed(files)}
    for kind, file in reversed(firsts.items()):
        if kind:
            option = f"--markup {kind[1]}" if kind[1] else f"--input {kind[0]}"
            message = f"{file} is read as one sentence a line; did you mean {option}?"
            warnings.warn(message, stacklevel=2)


def plan_reading(
    paths: Sequence[str],
    *,
    mode: str | None = None,
    markup: str | None = None,
    encoding: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    keep_going: bool = False,
    by_suffix: bool = False,
) -> Reading:
    """Find the files, and refuse what can be known to be wrong before any is read.

    With no `mode`, they are read as `by_suffix` says, or else a sentence a line.
    """
    if markup and mode in (*LINE_MODES, "trees"):
        raise SettingError(f"--markup is for --input text, jsonl or csv, and not {mode}")
    if encoding is not None:
        check_encoding(encoding, "--encoding")
    files = [file for path in paths or ["-"] for file in _files(path, mode, encoding)]
    if not keep_going:
        check_readable(files)
    sources = []
    for file in files:
        own = (mode or ("text" if by_suffix or markup else "lines"), None)
        chosen = (_by_suffix(file, True) if by_suffix and not mode else None) or own
        sources.append(Source(file, chosen[0], markup or chosen[1], _size(file)))
    if (text_field, id_field) != (None, None) and all(x.mode not in ROW_MODES for x in sources):
        raise SettingError("--text-field and --id-field need --input jsonl or --input csv")
    if not (mode or markup or by_suffix):
        _warn_of_suffixes(files)
    return Reading(
        sources=sources,
        folders=[path for path in paths if path != "-" and os.path.isdir(path)],
        encoding=encoding,
        text_field=text_field,
        id_field=id_field,
        keep_going=keep_going,
    )
