"""Small Word, Excel and PDF files, made in memory."""

import zipfile
from io import BytesIO

_SCHEMAS = "http://schemas.openxmlformats.org"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"


def archive(members):
    stream = BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return stream.getvalue()


def _relationships(*links):
    rows = (
        f'<Relationship Id="r{number}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(links)
    )
    namespace = f"{_SCHEMAS}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(rows)}</Relationships>'


def word_file(body, **parts):
    """A document with this XML in its body. `parts` gives that of its styles, footnotes or header.

    The XML has no namespace prefixes.
    """
    namespace = f"{_SCHEMAS}/wordprocessingml/2006/main"
    types = "".join(
        f'<Override PartName="/word/{name.removesuffix(".main")}.xml"'
        f' ContentType="{_TYPE}.wordprocessingml.{name}+xml"/>'
        for name in ["document.main", *parts]
    )
    return archive(
        {
            "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f"{types}</Types>",
            "_rels/.rels": _relationships(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": _relationships(*((x, f"{x}.xml") for x in parts)),
            **{
                f"word/{name}.xml": f'<{name} xmlns="{namespace}" xmlns:w="{namespace}">'
                f"{xml}</{name}>"
                for name, xml in {"document": f"<body>{body}</body>", **parts}.items()
            },
        }
    )


def sheet_xml(rows):
    """The XML of rows of strings and numbers. None is an empty cell."""

    def cell(value, place):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        kind = "b" if isinstance(value, bool) else "n"
        return "" if value is None else f'<c r="{place}" t="{kind}"><v>{+value}</v></c>'

    return "".join(
        f'<row r="{y}">{"".join(cell(v, f"{chr(65 + x)}{y}") for x, v in enumerate(row))}</row>'
        for y, row in enumerate(rows, 1)
    )


def excel_file(*sheets, hidden=(), shared=()):
    """A workbook with the XML of each sheet's rows. The sheets are named S0, S1 and so on."""
    main = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
    listed = "".join(
        f'<sheet name="S{n}" sheetId="{n + 1}" r:id="r{n}"'
        f' state="{"hidden" if n in hidden else "visible"}"/>'
        for n in range(len(sheets))
    )
    strings = "".join(f"<si><t>{text}</t></si>" for text in shared)
    return archive(
        {
            "_rels/.rels": _relationships(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook {main} xmlns:r="{_RELATIONS}">'
            f"<sheets>{listed}</sheets></workbook>",
            "xl/_rels/workbook.xml.rels": _relationships(
                *(("worksheet", f"worksheets/sheet{n}.xml") for n in range(len(sheets)))
            ),
            "xl/sharedStrings.xml": f"<sst {main}>{strings}</sst>",
            **{
                f"xl/worksheets/sheet{n}.xml": f"<worksheet {main}><sheetData>{rows}</sheetData>"
                "</worksheet>"
                for n, rows in enumerate(sheets)
            },
        }
    )


def text_at(y, *lines, x=72, size=10):
    """PDF operations that draw lines of text downward from a point of a 612 by 792 page."""
    shown = " T* ".join(f"({line}) Tj" for line in lines)
    return f"BT /F {size} Tf {1.2 * size} TL {x} {y} Td {shown} ET\n"


def pdf_file(*pages, password=None, form=""):
    """A file with each page's operations. They may use font /F, image /I and form /X."""
    from pypdf import PdfWriter
    from pypdf.generic import DictionaryObject, NameObject, StreamObject

    def entries(**values):
        named = {f"/{key}": value for key, value in values.items()}
        return DictionaryObject(
            (NameObject(key), NameObject(value) if isinstance(value, str) else value)
            for key, value in named.items()
        )

    def stream(content, **values):
        made = StreamObject()
        made.set_data(content.encode("latin-1"))
        made.update(entries(**values))
        return writer._add_object(made.flate_encode())

    writer = PdfWriter()
    fonts = entries(F=entries(Subtype="/Type1", BaseFont="/Helvetica"))
    drawings = entries(
        I=stream("", Subtype="/Image"),
        X=stream(form, Subtype="/Form", Resources=entries(Font=fonts)),
    )
    for operations in pages:
        resources = entries(Font=fonts, XObject=drawings)
        page = writer.add_blank_page(612, 792)
        page.update(entries(Contents=stream(operations), Resources=resources))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(output := BytesIO())
    return output.getvalue()
