import random
import struct
import sys
import warnings

import pytest
from support.office import archive, excel_file, pdf_file, sheet_xml, text_at, word_file

from fastrnn.errors import FastrnnError, InputError
from fastrnn.io.office import extract_text, sheet_rows

for module in ("docx", "pypdf", "pysubs2", "python_calamine"):
    pytest.importorskip(module)


def read(content, kind):
    if kind == "xlsx":
        return list(sheet_rows(content, "a.xlsx"))
    content = content.encode() if isinstance(content, str) else content
    return extract_text(content, kind, f"a.{kind}").split("\n\n")


def run(text, properties=""):
    return f'<r><rPr>{properties}</rPr><t xml:space="preserve">{text}</t></r>'


def paragraph(*runs):
    return f"<p>{''.join(x if x.startswith('<') else run(x) for x in runs)}</p>"


BOX = f"<txbxContent>{paragraph('Boxed.')}</txbxContent>"
STYLES = """
    <style w:styleId="Secret"><rPr><vanish/></rPr></style>
    <style w:styleId="Key"><basedOn w:val="Secret"/></style>
    <style w:styleId="Loop"><basedOn w:val="Loop"/></style>"""


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        (paragraph("Ge", "ese", " ", "fly.") + "<p/>" + paragraph("Yes."), ["Geese fly.", "Yes."]),
        (
            paragraph(
                "We ", "<del><r><delText>was</delText></r></del>", f"<ins>{run('were')}</ins>"
            ),
            ["We were"],
        ),
        (paragraph(f"<moveFrom>{run('a')}</moveFrom>", f"<moveTo>{run('c')}</moveTo>"), ["c"]),
        (paragraph("<pPr><rPr><del/></rPr></pPr>", "We ") + paragraph("left."), ["We left."]),
        (paragraph(run("a", "<vanish/>"), run("b", "<strike/>"), "c"), ["c"]),
        (paragraph(run("a", '<rStyle w:val="Key"/>'), run("b", '<rStyle w:val="Loop"/>')), ["b"]),
        (
            paragraph('<pPr><pStyle w:val="Key"/></pPr>', "a", run("b", '<vanish w:val="0"/>')),
            ["b"],
        ),
        (paragraph(run("a", "<rPrChange><rPr><vanish/></rPr></rPrChange>")), ["a"]),
        (paragraph("<r><instrText>REF x</instrText></r><hyperlink>", "Go", "</hyperlink>"), ["Go"]),
        (f"<sdt><sdtContent>{paragraph('Answer.')}</sdtContent></sdt>", ["Answer."]),
        (f"<tbl><tr><tc>{paragraph('a')}</tc><tc>{paragraph('b')}</tc></tr></tbl>", ["a", "b"]),
        (
            paragraph("We ", f"<r><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></r>", "left."),
            ["We left.", "Boxed."],
        ),
        (
            paragraph("<pPr><tabs><tab/></tabs></pPr>", "b", "<r><noBreakHyphen/><br/></r>", "c"),
            ["b-\nc"],
        ),
        (paragraph("In 1921.", run("4", '<vertAlign w:val="superscript"/>')), ["In 1921.⁴"]),
    ],
)
def test_word(body, wanted):
    assert read(word_file(body, styles=STYLES), "docx") == wanted


def test_word_has_its_notes_but_not_its_headers():
    notes = "".join(f'<footnote w:id="{n}">{paragraph(f"Note {n}.")}</footnote>' for n in (1, 2))
    marks = '<del><r><footnoteReference w:id="1"/></r></del><r><footnoteReference w:id="2"/></r>'
    content = word_file(paragraph("Body.", marks), footnotes=notes, header=paragraph("Draft"))
    assert read(content, "docx") == ["Body.", "Note 2."]


def test_excel_values_keep_their_places():
    rows = [[], ["id", None, "text"], [7, 0.1 + 0.2, "Café\nau lait"], [10**15, True, "007"]]
    assert read(excel_file(sheet_xml(rows)), "xlsx") == [
        ["", "", ""],
        ["id", "", "text"],
        ["7", "0.3", "Café\nau lait"],
        ["1000000000000000", "TRUE", "007"],
    ]


def test_no_visible_sheet_is_left_out_silently():
    sheets = [[["old"]], [], [["text"], ["a"]], [["key"], ["b"]], [["text"], ["c"]]]
    with pytest.warns(UserWarning, match=r"a\.xlsx: left out sheets .*: 'S3'$"):
        rows = read(excel_file(*map(sheet_xml, sheets), hidden=[0]), "xlsx")
    assert rows == [["text"], ["a"], ["c"]]


def test_a_formatted_empty_cell_does_not_make_a_sheet_large():
    far = '<row r="900000"><c r="XFD900000" s="0"/></row>'
    assert read(excel_file(sheet_xml([["a"]]) + far), "xlsx") == [["a"]]


def test_pdf_paragraphs_run_over_pages_and_past_their_footnotes():
    def page(number, body):
        return text_at(750, f"Tides {number}") + body + text_at(100, f"- {number} -", x=300)

    first = text_at(700, "Neap tides", size=14) + text_at(670, "The sea rose", "twice a day.")
    first += text_at(646, "It fell again", x=90) + text_at(634, "by night.")
    first += text_at(600, "The boats that", "lay there") + text_at(130, "A note.", size=8)
    second = text_at(700, "were \\256xed.") + text_at(704, "2", x=125, size=6)
    assert read(pdf_file(page(41, first), page(42, second)), "pdf") == [
        "Neap tides",
        "The sea rose\ntwice a day.",
        "It fell again\nby night.",
        "The boats that\nlay there\nwere fixed.²",
        "A note.",
    ]


@pytest.mark.parametrize(
    ("pages", "wanted"),
    [
        ([text_at(720, f"This is day {n}.") for n in (1, 2)], ["This is day 1.\nThis is day 2."]),
        ([text_at(720, "We met", f"{n} men.") for n in (1, 2)], ["We met\n1 men.\nWe met\n2 men."]),
        ([text_at(700, "Built in") + text_at(100, "1921")], ["Built in", "1921"]),
        ([text_at(700, "Owls hoot.") + text_at(40, "Page 1 of 1")], ["Owls hoot."]),
        (["0 1 -1 0 612 0 cm " + text_at(300, "Owls", "hoot.")], ["Owls\nhoot."]),
        ([text_at(760, *["a b c d e f"] * 2)] * 2, ["\n".join(["a b c d e f"] * 4)]),
        (["/X Do"], ["Drawn."]),
    ],
)
def test_pdf_loses_nothing_but_page_numbers(pages, wanted):
    assert read(pdf_file(*pages, form=text_at(400, "Drawn.")), "pdf") == wanted


SCAN = "q 612 0 0 792 0 0 cm /I Do Q "


@pytest.mark.parametrize(
    "note",
    ["/F 7 Tf 4 Ts (12) Tj /F 10 Tf 0 Ts", "4 Ts /F 7 Tf (12) Tj 0 Ts /F 10 Tf"],
)
def test_pdf_note_marks_that_are_set_by_the_text_rise(note):
    page = f"BT /F 10 Tf 72 700 Td (It closed in May.) Tj {note} ( It opened in June.) Tj ET"
    assert read(pdf_file(page), "pdf") == ["It closed in May.¹² It opened in June."]


def test_pdf_that_opens_without_a_password_or_is_partly_scanned():
    assert read(pdf_file(text_at(700, "Open."), password=""), "pdf") == ["Open."]
    with pytest.warns(UserWarning, match=r"a\.pdf: .* need OCR: 2$"):
        assert read(pdf_file(text_at(700, "Typed."), SCAN), "pdf") == ["Typed."]


def subrip(*cues):
    return "\n".join(
        f"{n}\n00:00:{n:02},000 --> 00:00:{n:02},900\n{text}\n" for n, text in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    ("cues", "wanted"),
    [
        (["We sailed\nat <i>dawn</i>", "{\\an8}in\n1984"], ["We sailed at dawn in 1984"]),
        (["- Ready?\n- Not yet,", "I think."], ["Ready?", "Not yet, I think."]),
        (["No.", "No.", "", "12", "-5 is cold"], ["No. No. 12 -5 is cold"]),
        (["We went...", "...home."], ["We went home."]),
        (["We went", "[door slams]", "home.", "Yes."], ["We went home.", "[door slams]", "Yes."]),
        (["ANN: Go", "on.", "Note: a < b &amp; c"], ["ANN:", "Go on. Note: a < b & c"]),
        (["Al Wu: We went", "Al Wu: home.", "Bo: Oh"], ["Al Wu:", "We went home.", "Bo:", "Oh"]),
    ],
)
def test_subtitles(cues, wanted):
    assert read(subrip(*cues), "srt") == wanted


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", " \n") + "\n\n",
        lambda text: text.replace(",", ".").replace("-->", "->"),
    ],
)
def test_subtitles_however_they_were_saved(save):
    assert read(save(subrip("The café", "shut at\n10", "today.")), "srt") == [
        "The café shut at 10 today."
    ]


WEBVTT = """WEBVTT
Kind: captions

STYLE
::cue { color: red }

opening
00:01.000 --> 00:02.000 align:start
<v Ann>we<00:01.500><c> rowed</c>

NOTE checked
twice

00:02.000 --> 00:02.010
we rowed

second cue
00:02.010 --> 00:03.000
we rowed
across

00:03.000 --> 00:04.000
<v.loud Bo>why</v>

01:00:00.000 --> 01:00:01.000
Later
"""
SUBSTATION = r"""[Script Info]
Title: Left out
[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:02.00,0:00:03.00,Main,Ann,0,0,0,,across, slowly.
Dialogue: 0,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,,{\i1}We\Nrowed
Dialogue: 1,0:00:01.00,0:00:02.00,Main,Ann,0,0,0,,{\bord4}We\Nrowed
Comment: 0,0:00:03.00,0:00:04.00,Main,,0,0,0,,Left out
Dialogue: 0,0:00:03.00,0:00:04.00,Main,,0,0,0,,{\p1}m 0 0 l 9 9
Dialogue: 0,0:00:04.00,0:00:05.00,Main,Bo,0,0,0,,Why?
"""


def test_webvtt_and_substation():
    assert read(WEBVTT, "vtt") == ["we rowed across", "why", "Later"]
    assert read(SUBSTATION, "ass") == ["We rowed across, slowly.", "Why?"]


def understated(content):
    """An archive whose last member claims to have 9 bytes."""
    at = content.rindex(b"PK\x01\x02") + 24
    return content[:at] + struct.pack("<I", 9) + content[at + 4 :]


def with_wrong_checksum(content):
    at = content.rindex(b"\nendstream") - 1
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


PADDING = " " * (9 << 20)
LOCKED = b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le")
TYPED = text_at(700, "Owls hoot.")
REPEATED = "".join(f'<row><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(1, 600))
REFUSED = {
    "locked Word": ("docx", lambda: LOCKED, "encrypted"),
    "old Word": ("docx", lambda: LOCKED[:4], "save it as .docx"),
    "cut Word": ("docx", lambda: word_file("")[:-30], "damaged"),
    "embedding Word": ("docx", lambda: word_file("<altChunk/>"), "embeds"),
    "Word bomb": ("docx", lambda: word_file(PADDING), "unpacks to over 8 MiB"),
    "lying bomb": ("docx", lambda: understated(word_file(PADDING)), "unpacks to over 8 MiB"),
    "locked Excel": ("xlsx", lambda: LOCKED, "encrypted"),
    "other archive": ("xlsx", lambda: archive({"a": ""}), "save it as .xlsx"),
    "Excel bomb": ("xlsx", lambda: excel_file(PADDING), "unpacks"),
    "stray cell": ("xlsx", lambda: excel_file('<c r="XFD9999"><v>1</v></c>'), "column 16,384"),
    "cells with no place": (
        "xlsx",
        lambda: excel_file(f"<row>{'<c><v>1</v></c>' * 5000}</row>" + "<row><c/></row>" * 5000),
        "row 5,001 and column 5,000",
    ),
    "repeated text": ("xlsx", lambda: excel_file(REPEATED, shared=["a" * 10**6]), "MiB of text"),
    "locked PDF": ("pdf", lambda: pdf_file(TYPED, password="x"), "encrypted"),
    "cut PDF": ("pdf", lambda: pdf_file(TYPED)[:-200], "damaged"),
    "altered PDF": ("pdf", lambda: with_wrong_checksum(pdf_file(TYPED)), "damaged"),
    "scan": ("pdf", lambda: pdf_file(SCAN), "OCR"),
    "stamped scan": ("pdf", lambda: pdf_file(SCAN + text_at(20, "Made with ScanIt")), "OCR"),
    "no letters": ("pdf", lambda: pdf_file(text_at(700, "\\001\\002\\003")), "fonts"),
    "PDF bomb": ("pdf", lambda: pdf_file(TYPED + PADDING), "unpacks"),
    "form bomb": ("pdf", lambda: pdf_file("/X Do " * 99, form="%" + PADDING[: 1 << 20]), "unpacks"),
    "prose": ("srt", lambda: "Owls hoot.", "no timed cues"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_refusals_name_the_file_and_the_cause(case, capfd):
    kind, make, cause = REFUSED[case]
    with pytest.raises(InputError, match=rf"^a\.{kind}: .*{cause}"):
        read(make(), kind)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("kind", ["docx", "xlsx", "pdf"])
def test_a_changed_byte_gives_the_same_text_or_an_error(kind):
    content = {
        "docx": word_file(paragraph("Owls hoot."), styles=""),
        "xlsx": excel_file(sheet_xml([["Owls hoot."]])),
        "pdf": pdf_file(TYPED),
    }[kind]
    choose, wanted, refused = random.Random(3), read(content, kind), 0
    for at in choose.sample(range(len(content)), 60):
        try:
            with warnings.catch_warnings(action="ignore"):
                assert read(content[:at] + b"7" + content[at + 1 :], kind) == wanted, at
        except InputError:
            refused += 1
    assert refused > 5


def test_a_missing_library_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "docx", None)
    with pytest.raises(FastrnnError, match=r"pip install .*\[documents\]"):
        read(b"", "docx")
