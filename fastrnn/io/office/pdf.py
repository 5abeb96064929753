"""The lines of text in a PDF file, read with pypdf. `layout` makes paragraphs of them."""

import logging
import math
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import regex

from fastrnn.base.extras import require
from fastrnn.io.office.guards import ENCRYPTED, MIB, Allowance, Unreadable
from fastrnn.io.office.layout import Fragment, Page, paragraphs_of

MAX_STREAM = 16 * MIB  # pypdf holds all of a page's drawing operations at once.
_STAMP_LENGTH = 80  # A scanned page may have this much real text, such as a scanner's name.
_NOT_TEXT = regex.compile(r"[\p{Cc}\p{Co}\p{Cs}\ufffd]")
# What pypdf logs when it skips part of a page and goes on.
_LOSSES = ("Impossible to decode", "Exceeded")


def read_paragraphs(content: bytes, name: str) -> list[str]:
    """The paragraphs of all pages. A warning names the pages that are only pictures."""
    pypdf = require("pypdf", "documents")
    allowance, pages, scanned = Allowance(content), [], []
    with _refusing_losses(), pypdf.apply_configuration(zlib_maximum_output_length=MAX_STREAM):
        reader = pypdf.PdfReader(BytesIO(content))
        # A file that only restricts printing or editing has an empty password.
        if reader.is_encrypted and not reader.decrypt(""):
            raise Unreadable(ENCRYPTED)
        form_sizes = _check_streams(reader, allowance)
        for number, source in enumerate(reader.pages, 1):
            page, is_picture = _read_page(source, form_sizes[number - 1], allowance)
            pages.append(page)
            if is_picture and sum(len(part.text) for part in page.fragments) <= _STAMP_LENGTH:
                scanned.append(number)
    paragraphs = paragraphs_of(pages)
    visible = "".join("".join(paragraphs).split())
    if not visible or len(scanned) == len(pages):
        raise Unreadable("it has no text, so it may be scanned; run it through OCR first")
    if len(_NOT_TEXT.findall(visible)) > len(visible) / 5:
        raise Unreadable("its fonts do not say which letters they draw; run it through OCR first")
    if scanned:
        numbers = ", ".join(map(str, scanned[:10])) + ", …" * (len(scanned) > 10)
        warnings.warn(f"{name}: these pages are pictures, and need OCR: {numbers}", stacklevel=2)
    return paragraphs


@contextmanager
def _refusing_losses() -> Iterator[None]:
    """Keep pypdf's notes on harmless repairs off standard error, and fail if it lost any text."""
    losses, thread = [], threading.get_ident()

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            is_loss = record.name == "pypdf.filters" or record.getMessage().startswith(_LOSSES)
            if is_loss and threading.get_ident() == thread:
                losses.append(record.getMessage())

    logger, handler = logging.getLogger("pypdf"), Handler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
    if losses:
        raise ValueError(losses[0])


def _check_streams(reader: Any, allowance: Allowance) -> list[dict[str, int]]:
    """Unpack what each page draws, so that damage or a bomb is found before the slow work starts.

    For each page, return the size of each form (a drawing that pages can reuse) by its name.
    """
    sizes: dict[int, int] = {}

    def size_of(stream: Any) -> int:
        if id(stream) not in sizes:
            sizes[id(stream)] = _unpacked_size(stream)
        return sizes[id(stream)]

    form_sizes: list[dict[str, int]] = []
    for number, page in enumerate(reader.pages, 1):
        contents = page["/Contents"] if "/Contents" in page else []  # noqa: SIM401 (`get` differs)
        size = sum(size_of(each.get_object()) for each in _as_list(contents))
        allowance.spend(size)
        if size > MAX_STREAM:
            raise Unreadable(f"page {number} unpacks to over {MAX_STREAM // MIB} MiB, the limit")
        forms: dict[str, int] = {}
        form_sizes.append(forms)
        for key, form in _forms(page, set()):
            allowance.spend(1 if id(form) in sizes else size_of(form))
            forms[key] = max(forms.get(key, 0), size_of(form))
    return form_sizes


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unpacked_size(stream: Any) -> int:
    """The size of a stream, or a size over `MAX_STREAM`. pypdf would ignore a wrong checksum."""
    generic = require("pypdf.generic", "documents")
    if not isinstance(stream, generic.StreamObject):
        raise ValueError("the content of a page is missing")
    if _as_list(stream.get("/Filter")) != ["/FlateDecode"]:
        return len(stream.get_data())
    packed = generic.StreamObject.get_data(stream)
    return len(zlib.decompressobj().decompress(packed, MAX_STREAM + 1))


def _forms(owner: Any, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """The names and streams of the forms that a page or a form may draw, at any depth."""
    for key in ("/Resources", "/XObject"):
        if key not in owner or not isinstance(owner := owner[key], dict):
            return
    for key in owner:
        if isinstance(form := owner[key], dict) and form.get("/Subtype") == "/Form":
            yield key, form
            if id(form) not in seen:
                seen.add(id(form))
                yield from _forms(form, seen)


def _read_page(source: Any, form_sizes: dict[str, int], allowance: Allowance) -> tuple[Page, bool]:
    """The text of a page, and whether a picture covers most of it."""
    box, fragments, areas = source.mediabox, [], [0.0]
    # pypdf ignores the text rise. These are its values in each saved state, and in the latest text.
    rises, shown_rise = [0.0], 0.0

    def on_text(text: str, cm: list[float], tm: list[float], font: object, size: float) -> None:
        # `tm` maps text to the user's coordinates, and `cm` maps those to the page.
        x, y = tm[4] * cm[0] + tm[5] * cm[2] + cm[4], tm[4] * cm[1] + tm[5] * cm[3] + cm[5]
        scale = math.hypot(tm[2] * cm[0] + tm[3] * cm[2], tm[2] * cm[1] + tm[3] * cm[3])
        # Turn the page so that the text runs from left to right.
        direction = complex(tm[0] * cm[0] + tm[1] * cm[2], tm[0] * cm[1] + tm[1] * cm[3]) or 1
        place = complex(x, y - float(box.bottom)) * abs(direction) / direction
        if text:
            y = place.imag + shown_rise * scale
            fragments.append(Fragment(text, place.real, y, abs(size) * scale or 1.0))

    def on_operation(operator: bytes, operands: Any, cm: list[float], tm: list[float]) -> None:
        nonlocal shown_rise
        if operator in (b"Tj", b"TJ", b"'", b'"'):
            shown_rise = rises[-1]
        elif operator == b"Ts" and operands:
            rises[-1] = float(operands[0])
        elif operator == b"q":
            rises.append(rises[-1])
        elif operator == b"Q" and len(rises) > 1:
            rises.pop()
        elif operator == b"Do" and operands and operands[0] in form_sizes:
            allowance.spend(form_sizes[operands[0]])
        elif operator in (b"Do", b"INLINE IMAGE"):
            areas.append(abs(cm[0] * cm[3] - cm[1] * cm[2]))

    source.extract_text(visitor_text=on_text, visitor_operand_before=on_operation)
    return Page(fragments, float(box.height)), sum(areas) > float(box.width * box.height) / 2
