"""Paragraphs from the text of printed pages, without their headers, footers and page numbers."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from fastrnn.io.office.word import SUPERSCRIPTS

_MARGIN = 60  # Few documents have their body within this many points of the top or bottom.
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_PAGE_NUMBER = re.compile(
    r"(?i)\W*(?:p(?:age|\.) ?)?(?:(\d{1,4})|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?\W*"
)
_FINISHED = re.compile(r"[.?!][\"'”’)]?$")


class Fragment(NamedTuple):
    """Text, the start of its baseline in points from the bottom left corner, and its font size."""

    text: str
    x: float
    y: float
    size: float


class Page(NamedTuple):
    """The fragments of a page in the order in which it draws them, and its height in points."""

    fragments: list[Fragment]
    height: float


def paragraphs_of(pages: list[Page]) -> list[str]:
    """The paragraphs of a document. They keep their line ends, and may run over several pages."""
    pages = [Page(_lines(page.fragments), page.height) for page in pages]
    sizes: Counter[int] = Counter()
    spacings: Counter[float] = Counter()
    for page in pages:
        for line in page.fragments:
            sizes[round(line.size)] += len(line.text)
        gaps = ((above.y - line.y) / line.size for above, line in pairwise(page.fragments))
        spacings.update(round(gap, 1) for gap in gaps if 0.9 < gap < 2.5)
    # The body's font size, and the distance between its lines as a multiple of that.
    size = max(sizes, key=sizes.__getitem__, default=0)
    spacing = max(sorted(spacings), key=spacings.__getitem__, default=1.2)

    paragraphs: list[list[Fragment]] = []
    body: list[Fragment] = []
    notes: list[Fragment] = []
    for lines in _without_running_heads(pages, spacing):
        for line in lines:
            # Small print, such as a footnote, follows the paragraph that it interrupts.
            is_note = line.size < 0.88 * size
            current = notes if is_note else body
            is_detached = not is_note and notes and body and _FINISHED.search(body[-1].text)
            if not current or is_detached or _starts_paragraph(current[-1], line, spacing):
                paragraphs.append(current := [])
            current.append(line)
            body, notes = (body, current) if is_note else (current, [])
    texts = ("\n".join(line.text for line in paragraph) for paragraph in paragraphs)
    return [text.replace("\xad\n", "").translate(_LIGATURES) for text in texts]


def _lines(fragments: list[Fragment]) -> list[Fragment]:
    """Join the fragments that share a baseline. A raised number becomes a superscript."""
    lines: list[tuple[list[str], Fragment]] = []  # Each line's texts, and its longest fragment.
    for fragment in fragments:
        text = fragment.text
        texts, main = lines[-1] if lines else ([], fragment)
        rise = fragment.y - main.y
        if text.isspace():
            texts.append(text)
        elif not texts or abs(rise) > 0.7 * max(main.size, fragment.size):
            lines.append(([text], fragment))
        else:
            is_raised = fragment.size < 0.85 * main.size and rise > 0.2 * main.size
            texts.append(text.lstrip().translate(SUPERSCRIPTS) if is_raised else text)
            if len(text.strip()) > len(main.text.strip()):
                lines[-1] = texts, fragment._replace(x=main.x)
    return [main._replace(text=" ".join("".join(texts).split())) for texts, main in lines]


def _starts_paragraph(above: Fragment, line: Fragment, spacing: float) -> bool:
    """Whether there is a change of size, extra space, or an indent after a full stop."""
    return (
        abs(line.size - above.size) > 0.12 * above.size
        or above.y - line.y > 1.2 * spacing * line.size
        or (line.x - above.x > 0.8 * line.size and bool(_FINISHED.search(above.text)))
    )


def _without_running_heads(pages: list[Page], spacing: float) -> list[list[Fragment]]:
    """Drop page numbers, and lines at a page's top or bottom that other pages have there too.

    Such a line must be set off from the body, or be a few words in the margin. In the body's area,
    a finished sentence is never dropped.
    """

    def key(line: Fragment) -> tuple[str, int]:
        is_sentence = _FINISHED.search(line.text)
        return line.text if is_sentence else re.sub(r"\d+", "0", line.text), round(line.y / 3)

    counts = Counter(each for page in pages for each in set(map(key, page.fragments)))

    def is_running_head(line: Fragment, from_edge: float) -> bool:
        number = _PAGE_NUMBER.fullmatch(line.text)
        if number and (counts[key(line)] > 1 or int(number[1] or 0) <= len(pages)):
            return True
        return counts[key(line)] > 1 and (from_edge < _MARGIN or not _FINISHED.search(line.text))

    kept = []
    for lines, height in pages:
        dropped: set[Fragment] = set()
        for edge in (0, height):
            inward = sorted(lines, key=lambda line: abs(line.y - edge))
            distances = [*(abs(line.y - edge) for line in inward[:4]), height]
            for index, line in enumerate(inward[:3]):
                distance, further = distances[index : index + 2]
                if distance > height / 5 or not is_running_head(line, distance):
                    break
                is_label = distance < _MARGIN and len(line.text.split()) < 6
                if is_label or further - distance > 1.2 * spacing * line.size:
                    dropped.update(inward[: index + 1])
        kept.append([line for line in lines if line not in dropped])
    return kept if any(kept) else [page.fragments for page in pages]
