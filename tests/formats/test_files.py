import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrnn.errors import InputError
from fastrnn.io import files
from fastrnn.io.files import LINE_LIMIT, Block, read_blocks, read_lines, read_text

LINES = ["Tea at the café.", "", "Form\ffeed, next\x85line and\u2028separator 🫖"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "saved.txt"

    def write(content):
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    """The writing end of a pipe that is standard input."""
    reading, writing = os.pipe()
    with open(reading) as stdin, open(writing, "wb", buffering=0) as writer:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield writer


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_marked_files_need_no_encoding(save, codec, line_end, pack):
    saved = line_end.join(LINES)
    path = save(pack(("\ufeff" + saved).encode(codec)))
    assert list(read_lines(path)) == LINES
    assert list(read_lines(path, encoding="cp1252")) == LINES
    assert "".join(read_text(path, size=1)) == saved


@pytest.mark.parametrize(
    ("line", "codec"), [("déjà vu", "cp1252"), ("猫が寝た", "shift_jis"), ("plain", "utf-16-be")]
)
def test_named_encoding(save, line, codec):
    assert list(read_lines(save(line.encode(codec)), encoding=codec)) == [line]


@pytest.mark.parametrize("size", [1, 2, 7, 4096])
@pytest.mark.parametrize("named", [None, "cp1252"])
@pytest.mark.parametrize("codec", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("text", ["It’s “cold”.\r\n", "It costs £5.", "Quite naïve", "At the café"])
def test_utf_8_utf_16_and_windows_1252_are_told_apart(save, text, codec, named, size):
    assert "".join(read_text(save(text.encode(codec)), encoding=named, size=size)) == text


@pytest.mark.parametrize(
    "content", [b"", codecs.BOM_UTF8, gzip.compress(b"", mtime=0), bz2.compress(b"")]
)
def test_empty_files_have_no_lines(save, content):
    assert list(read_lines(save(content))) == []


@pytest.mark.parametrize("size", [1, 7, 4096])
@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_joined_archives_and_padding(save, size, pack):
    path = save(pack(b"one\n" * 99) + bytes(8) + pack(b"two\n") + bytes(20))
    assert "".join(read_text(path, size=size)) == "one\n" * 99 + "two\n"


@pytest.mark.parametrize(
    ("content", "encoding", "good", "message"),
    [
        ("é\r\nü\r".encode() + b"caf\xe9 c\n", None, ["é", "ü"], "line 3: byte 0xe9 .*--encoding"),
        ("é…\n€".encode()[:-1], None, ["é…"], "line 2: byte 0xe2"),
        ("Привет, как дела?".encode("cp1251"), None, [], "the text is neither .*windows-1251"),
        ("I don’t know “why”.".encode("gbk"), None, [], "the text is neither .*gb18030"),
        (b"a\n\x81\n", "cp1252", ["a"], "line 2: byte 0x81 is not valid cp1252"),
        ("猫\n".encode("shift_jis") + b"\x81\n", "shift_jis", ["猫"], "line 2: byte 0x81"),
        (
            lzma.compress(b"a\n") + lzma.compress(b"b\n")[:4] + b"?" * 50,
            None,
            ["a"],
            "the xz data is dam",
        ),
        ("a\nb".encode("utf-16")[:-1], None, ["a"], "line 2: .*utf-16"),
        ("a\nb\n".encode("utf-16-le"), None, [], "line 1: NUL .*--encoding utf-16-le"),
        ("a\nb\n".encode("utf-16-le"), "utf-16", [], "line 1: .*utf-16-le"),
        (b"a\nb\0\n", None, ["a"], "line 2: NUL"),
        (gzip.compress(b"a\nb", mtime=0)[:-6], None, ["a"], "the gzip data is cut short"),
        (
            gzip.compress(b"a\n", mtime=0) + b"rubbish",
            None,
            ["a"],
            "the gzip data is damaged",
        ),
        (lzma.compress(b"a\n")[:-6], None, ["a"], "the xz data is cut short"),
        (bz2.compress(b"a\n") + b"rubbish" * 2000, None, ["a"], "the bzip2 data is dam"),
        (
            gzip.compress(lzma.compress(b"a\n"), mtime=0),
            None,
            [],
            "this is a file compressed twice",
        ),
        (b"%PDF-1.7\n", None, [], "this is a PDF file"),
        (b"a\n", "utf-9", [], "unknown encoding 'utf-9'"),
        (b"a\n", "base64", [], "unknown encoding 'base64'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_faults_follow_the_good_lines(save, content, encoding, good, message):
    lines = []
    with pytest.raises(InputError, match=f"saved.txt[,:] {message}"):
        lines.extend(read_lines(save(content), encoding=encoding))
    assert lines == good


def test_line_of_a_fault_when_reads_split_line_ends(save):
    with pytest.raises(InputError, match="line 4:"):
        list(read_text(save(b"a longer line\r\n\r\nb\r\n\0"), size=1))


def test_nul_is_read_when_the_encoding_is_named(save):
    assert list(read_lines(save(b"a\0b"), encoding="utf-8")) == ["a\0b"]


def test_missing_file_and_folder(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        list(read_lines(tmp_path / "absent"))
    with pytest.raises(InputError, match="is a folder"):
        list(read_lines(tmp_path))


@given(
    st.lists(st.sampled_from([*"a é🫖\r\n", "twelve bytes"]), max_size=40).map("".join),
    st.integers(1, 10),
    st.integers(14, 20),
)
def test_blocks_hold_every_line_or_refuse_it(save, text, size, limit):
    lines = [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]
    too_long = [number for number, line in enumerate(lines, 1) if len(line.encode()) > limit]
    found, refused = [], []
    for block in read_blocks(save(text.encode()), size=size, line_limit=limit):
        assert block.first_line == len(found) + 1
        found += re.findall("(.*)\n", block.text)
        refused += block.refused
    assert refused == too_long
    assert found == ["" if number in too_long else line for number, line in enumerate(lines, 1)]


def test_long_line_is_never_held_whole(save):
    path = save(gzip.compress(b"a" * LINE_LIMIT + b"\r\n" + b"b" * 16 * LINE_LIMIT + b"\nc", 1))
    tracemalloc.start()
    blocks = list(read_blocks(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "".join(block.text for block in blocks) == "a" * LINE_LIMIT + "\n\nc\n"
    assert [number for block in blocks for number in block.refused] == [2]
    assert peak < 4 * LINE_LIMIT


def test_a_line_from_a_pipe_is_yielded_at_once(pipe):
    blocks = read_blocks("-")
    pipe.write(b"a\r\n")
    assert next(blocks) == Block("a\n", 1, ())
    pipe.write(b"b\nc")
    assert next(blocks) == Block("b\n", 2, ())
    pipe.close()
    assert list(blocks) == [Block("c\n", 3, ())]


def test_a_compressed_line_from_a_pipe_is_yielded_at_once(pipe):
    lines, packed = read_lines("-"), gzip.GzipFile(fileobj=pipe, mode="wb")
    for line in ("one", "two"):
        packed.write(f"{line}\n".encode())
        packed.flush()
        assert next(lines) == line
    packed.close()


def test_lines_past_the_limit_are_refused_by_number(save, monkeypatch):
    monkeypatch.setattr(files, "ROW_LIMIT", 60000)
    lines = []
    with pytest.raises(InputError, match="line 3: it is longer than 64 MiB"):
        lines.extend(read_lines(save(b"a\n" + b"b" * 60000 + b"\n" + b"c" * 60001)))
    assert lines == ["a", "b" * 60000]


@given(st.lists(st.text("a\r\n", min_size=1, max_size=5), max_size=8))
def test_keeping_crlf_moves_no_character(pieces):
    text = re.sub(r"\r(?!\n)", "\n", "".join(pieces))
    blocks = files.blocks_of(files.decode(map(str.encode, pieces), "a"), 100, keep_crlf=True)
    assert "".join(block.text for block in blocks) == text + "\n" * text.endswith("a")


def test_a_folder_is_listed_by_name_without_stray_files(tmp_path):
    for name in (
        "b.txt",
        "a/z.txt",
        "a.txt",
        ".hidden",
        ".git/config",
        "~$a.docx",
        "b.txt~",
        "Thumbs.db",
        "__MACOSX/b.txt",
        "b.bak",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = files.files_under(str(tmp_path))
    assert found == [str(tmp_path / name) for name in ("a/z.txt", "a.txt", "b.txt")]
