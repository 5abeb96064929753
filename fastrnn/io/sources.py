"""Finding the files that a run reads, and choosing how each is read from its name."""

from __future__ import annotations

import os
import stat
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastrnn.base.settings import SettingError
from fastrnn.errors import InputError
from fastrnn.io.files import (
    UnsupportedFormatError,
    check_encoding,
    check_readable,
    files_under,
    suffix_of,
)

LINE_MODES = ("lines", "tokens", "tagged")
TABLE_FORMATS = ("jsonl", "csv", "parquet", "excel")
EXTRACTED_FORMATS = ("docx", "pdf", "srt", "vtt", "ass")
MARKUP_FORMATS = ("markdown", "html")


def _by_suffix(suffixes: dict[str, str]) -> dict[str, str]:
    return {f".{suffix}": name for name, listed in suffixes.items() for suffix in listed.split()}


_FORMATS = _by_suffix(
    {
        "jsonl": "jsonl ndjson json",
        "csv": "csv tsv",
        "parquet": "parquet",
        "excel": "xlsx xlsm xls",
        "markdown": "md markdown",
        "html": "html htm xhtml",
        "docx": "docx",
        "pdf": "pdf",
        "srt": "srt",
        "vtt": "vtt",
        "ass": "ass ssa",
        "conllu": "conllu",
        "trees": "mrg parse tree trees ptb psd penn",
    }
)
_UNSUPPORTED = _by_suffix(
    {
        "RTF": "rtf",
        "XML": "xml",
        "LaTeX": "tex",
        "an older Word document (.doc)": "doc",
        "an OpenDocument file": "odt ods odp",
        "a binary Excel workbook (.xlsb)": "xlsb",
        "a PowerPoint file": "ppt pptx",
        "an Apple iWork file": "pages numbers",
        "an e-book": "epub mobi",
        "a Jupyter notebook": "ipynb",
        "an image": "png jpg jpeg gif bmp tif tiff webp heic svg",
        "a sound or video file": "wav mp3 m4a flac ogg mp4 mov avi mkv",
        "an archive": "zip tar tgz 7z rar zst",
    }
)


class Source(NamedTuple):
    """One file, and how it is read.

    `format` is a line mode, a value of `_FORMATS`, "text" for plain running text, or "unsupported".
    If it is None, the content decides. `size` is in bytes, or None for a pipe or a device.
    """

    path: str
    format: str | None
    size: int | None
    in_folder: bool = False


@dataclass(frozen=True, kw_only=True)
class Reading:
    """The files that a run reads, and the options for reading them.

    With `trees`, treebanks are read as trees and plain text as running text. Without it, only
    their words are read, and plain text is answered line by line.
    """

    sources: Sequence[Source]
    folders: Sequence[str] = ()
    mode: str | None = None  # the value of --input
    markup: str | None = None
    encoding: str | None = None
    text_field: str | None = None
    id_field: str | None = None
    keep_going: bool = False
    trees: bool = False
    keep: Sequence[str] = ()  # the fields of each row that are passed on

    @property
    def needs_parser(self) -> bool:
        """False if the files are known to be treebanks, and their trees are wanted."""
        return not self.trees or any(source.format != "trees" for source in self.sources)


def leave_out(error: InputError) -> None:
    """Warn that a file in a folder is not read."""
    warnings.warn(f"{error}; it is left out", stacklevel=2)


def _size(path: str) -> int | None:
    try:
        found = os.fstat(0) if path == "-" else os.stat(path)
    except OSError:
        return None
    return found.st_size if stat.S_ISREG(found.st_mode) else None


def check_supported(path: str) -> None:
    """Refuse a file whose suffix is that of a format that cannot be read."""
    if kind := _UNSUPPORTED.get(suffix_of(path)):
        raise UnsupportedFormatError(path, kind)


def _format(path: str, mode: str | None, markup: str | None) -> str | None:
    if mode not in (None, "text"):
        return mode
    suffix = suffix_of(path)
    found = _FORMATS.get(suffix)
    if markup and found not in (*TABLE_FORMATS, *EXTRACTED_FORMATS):
        return markup
    if suffix in _UNSUPPORTED:
        return "unsupported"
    return "text" if mode and found in (None, "trees") else found


def _folder_sources(
    folder: str, mode: str | None, markup: str | None, encoding: str | None
) -> Iterator[Source]:
    if mode == "trees":
        from fastrnn.io.treebank.reader import treebank_files

        files = treebank_files(folder, encoding)
    else:
        files = files_under(folder)
    for file in files:
        try:
            size = _size(file)
            if size is None and os.path.exists(file):  # Reading it might never end.
                raise UnsupportedFormatError(file, "a pipe or a device")
            if (chosen := _format(file, mode, markup)) == "unsupported":
                check_supported(file)
            yield Source(file, chosen, size, in_folder=True)
        except UnsupportedFormatError as error:
            leave_out(error)


def plan_reading(
    paths: Sequence[str],
    *,
    mode: str | None = None,
    markup: str | None = None,
    encoding: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    keep_going: bool = False,
    trees: bool = False,
) -> Reading:
    """Find the files, and refuse what can be known to be wrong before any is read."""
    if markup and mode in (*LINE_MODES, "trees"):
        raise SettingError(f"--markup is for running text and tables, and not for --input {mode}")
    if encoding is not None:
        check_encoding(encoding, "--encoding")
    sources, folders = [], []
    for path in paths or ["-"]:
        if path != "-" and os.path.isdir(path):
            if not (found := list(_folder_sources(path, mode, markup, encoding))):
                raise InputError(f"{path}: the folder holds no files that can be read")
            sources += found
            folders.append(path)
        else:
            sources.append(Source(path, _format(path, mode, markup), _size(path)))
    for source in () if keep_going else sources:
        check_readable([source.path])
        if source.format == "unsupported":
            check_supported(source.path)
    may_be_table = (x.format in TABLE_FORMATS or (x.path, x.format) == ("-", None) for x in sources)
    if (text_field or id_field) and not any(may_be_table):
        raise SettingError("--text-field and --id-field need a table, such as CSV or JSONL")
    return Reading(
        sources=sources,
        folders=folders,
        mode=mode,
        markup=markup,
        encoding=encoding,
        text_field=text_field,
        id_field=id_field,
        keep_going=keep_going,
        trees=trees,
    )
