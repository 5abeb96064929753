"""The paragraphs of a Word document, as they read once its tracked changes are accepted.

python-docx opens the file. Its own `text` passes over tracked insertions, content controls, text
boxes and notes, so this module walks the XML.
"""

from io import BytesIO
from typing import Any

from fastrnn.base.extras import require
from fastrnn.io.office.guards import COMPOUND_FILE, Unreadable, checked_archive, refuse_encrypted

SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_CHARACTERS = {"br": "\n", "cr": "\n", "noBreakHyphen": "-", "ptab": "\t", "tab": "\t"}
# Deleted text, the notes above ruby text, a drawing's copy for older programs, and formatting.
_SKIPPED = frozenset(["del", "moveFrom", "rt", "Fallback", "pPr", "rPr"])
_HIDING = ("vanish", "strike", "dstrike")

_Element = Any  # an lxml element
_Format = dict[str, str]  # the value of each of a run's properties


def read_paragraphs(content: bytes) -> list[str]:
    """The paragraphs of the body, with its tables and text boxes, and then those of its notes."""
    docx = require("docx", "documents")
    refuse_encrypted(content)
    if content.startswith(COMPOUND_FILE):
        raise Unreadable("it is in Word's old .doc format; save it as .docx")
    if b"purl.oclc.org/ooxml" in checked_archive(content).read("_rels/.rels"):
        raise Unreadable("it is in the Strict Open XML format; save it as an ordinary .docx")
    document = docx.Document(BytesIO(content))
    parts = {
        link.reltype.rpartition("/")[2]: link.target_part
        for link in document.part.rels.values()
        if not link.is_external
    }
    reader = _Reader(document.styles.element)
    reader.read(document.element.body)
    for kind in ("footnote", "endnote"):
        for note in docx.oxml.parse_xml(parts[f"{kind}s"].blob) if f"{kind}s" in parts else ():
            if (f"{kind}Reference", note.get(f"{_W}id")) in reader.references:
                reader.read(note)
    return reader.paragraphs


def _value(element: _Element, path: str) -> str:
    """The value of a property, such as "pPr/pStyle", or "" if the element does not have it."""
    for tag in path.split("/"):
        if (element := next(element.iterchildren(_W + tag), None)) is None:
            return ""
    return str(element.get(f"{_W}val", "true"))


def _own_format(element: _Element) -> _Format:
    """The properties that a run or a style sets itself."""
    return {
        setting.tag.removeprefix(_W): setting.get(f"{_W}val", "true")
        for properties in element.iterchildren(f"{_W}rPr")
        for setting in properties.iterchildren(f"{_W}*")
    }


class _Reader:
    """Collects visible paragraphs, and the references to notes that they hold."""

    def __init__(self, styles: _Element) -> None:
        self.paragraphs: list[str] = []
        self.references: set[tuple[str, str]] = set()
        self._styles = {style.get(f"{_W}styleId"): style for style in styles}
        self._formats: dict[str, _Format] = {}

    def read(self, story: _Element) -> None:
        """Read the body, a note or a text box."""
        runs: list[str] = []
        boxes: list[_Element] = []

        def end_paragraph() -> None:
            self.paragraphs.append("".join(runs))
            runs.clear()
            for box in boxes:
                self.read(box)
            boxes.clear()

        def walk(element: _Element, inherited: _Format) -> None:
            for child in element.iterchildren("*"):
                tag = child.tag.rpartition("}")[2]
                if tag == "p":
                    walk(child, self._style_format(_value(child, "pPr/pStyle")))
                    # If its mark was deleted, a paragraph runs on into the next.
                    if not (_value(child, "pPr/rPr/del") or _value(child, "pPr/rPr/moveFrom")):
                        end_paragraph()
                elif tag == "r":
                    own = _own_format(child)
                    run = inherited | self._style_format(own.get("rStyle", "")) | own
                    if not any(run.get(key) in ("true", "1", "on") for key in _HIDING):
                        walk(child, run)
                elif tag == "t":
                    raised = inherited.get("vertAlign") == "superscript"
                    runs.append((child.text or "").translate(SUPERSCRIPTS if raised else {}))
                elif tag == "sym":
                    runs.append(chr(int(child.get(f"{_W}char", "20"), 16)))
                elif tag in _CHARACTERS:
                    runs.append(_CHARACTERS[tag])
                elif tag == "txbxContent":
                    boxes.append(child)
                elif tag in ("footnoteReference", "endnoteReference"):
                    self.references.add((tag, child.get(f"{_W}id")))
                elif tag == "altChunk":
                    raise Unreadable(
                        "it embeds another document; open it in Word and save it again"
                    )
                elif tag not in _SKIPPED:
                    walk(child, inherited)

        walk(story, {})
        end_paragraph()

    def _style_format(self, name: str) -> _Format:
        """The properties that a style gives its runs, with those of the styles it is based on."""
        if name not in self._formats:
            self._formats[name] = {}  # This ends a cycle of styles.
            if (style := self._styles.get(name)) is not None:
                base = self._style_format(_value(style, "basedOn"))
                self._formats[name] = base | _own_format(style)
        return self._formats[name]
