"""The text of Word documents, PDF files and subtitles, and the rows of Excel workbooks.

The libraries come with the `documents` extra, and each is imported when a file needs it.
"""

from collections.abc import Iterator

from fastrnn.io.files import decode
from fastrnn.io.office import excel, pdf, subtitles, word
from fastrnn.io.office.guards import reading


def extract_text(content: bytes, kind: str, name: str, encoding: str | None = None) -> str:
    """The prose of a file, with a blank line between paragraphs.

    `kind` is "docx", "pdf", "srt", "vtt" or "ass". Only subtitles have an `encoding`. A file that
    cannot be read raises an `InputError` that starts with its `name`.
    """
    if kind == "docx":
        with reading(name, "a Word document"):
            paragraphs = word.read_paragraphs(content)
    elif kind == "pdf":
        with reading(name, "a PDF file"):
            paragraphs = pdf.read_paragraphs(content, name)
    else:
        text = "".join(decode(iter([content]), name, encoding))
        with reading(name, "a subtitle file"):
            paragraphs = subtitles.read_paragraphs(text, kind)
    return "\n\n".join(filter(None, map(str.strip, paragraphs)))


def sheet_rows(content: bytes, name: str) -> Iterator[list[str]]:
    """The rows of a workbook's first sheet with data, and of later ones with the same header.

    Hidden sheets are passed over, and a warning names any other sheet that is left out.
    """
    with reading(name, "an Excel workbook"):
        yield from excel.read_rows(content, name)
