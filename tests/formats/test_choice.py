"""Which reader a file gets, and what the batches say about their documents."""

import json
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from support.cli import invoke, output_of
from support.office import excel_file, pdf_file, sheet_xml, text_at, word_file
from support.paths import STORED
from support.sentences import ENGLISH

import fastrnn
from fastrnn.io import batching, reader
from fastrnn.io.reader import Reader
from fastrnn.io.sniffing import is_hard_wrapped, sniff
from fastrnn.io.sources import plan_reading

TINY = str(STORED / "chart-1.safetensors")
TREES = (
    "(ROOT (S (NP (NNS Herons)) (VP (VBP wade))))\n( (S\n  (NP-SBJ (PRP We)) (VP (VBP watch))))\n"
)
CONLLU = (
    "# newdoc id = one\n1\tWe\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "2-3\tcan't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No\n"
    "2\tca\t_\t_\t_\t_\t_\t_\t_\t_\n3\tn't\t_\t_\t_\t_\t_\t_\t_\t_\n3.1\tgo\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "4\t.\t_\t_\t_\t_\t_\t_\t_\t_\n\n1\tWait\t_\t_\t_\t_\t_\t_\t_\t_\n\n"
    "# newdoc id = two\n1\tNew York\t_\t_\t_\t_\t_\t_\t_\t_"
)
PROSE = (
    "The lock keeper opened the lower gates before dawn, and the first barge slid out into the "
    "fog. Nobody on board spoke until the church tower had gone from sight. Then the cook lit the "
    "stove, and the smell of coffee brought the others down from the deck one after another."
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def parsed(*arguments, stdin=""):
    printed = output_of("parse", "--model", TINY, "--format", "json", *arguments, stdin=stdin)
    return [json.loads(line) for line in printed.splitlines()]


def sentences(*arguments, stdin=""):
    return [" ".join(record["tokens"]) for record in parsed(*arguments, stdin=stdin)]


def batches(*paths, keep=()):

    reading, parse = plan_reading(paths, trees=True), fastrnn.load(TINY)._pipeline.parse
    return [batch.parsed(parse) for batch in Reader(replace(reading, keep=keep), ENGLISH, print)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "n,text\n1,Herons wade. We watch.\n"),
        ("a.TSV", "n\ttext\n1\tHerons wade.\n2\tWe watch.\n"),
        ("a.jsonl", '{"text": "Herons wade. We watch."}\n'),
        ("a.md", "Herons *wade*. We watch.\n"),
        ("a.htm", "<p>Herons <i>wade</i>.</p>We watch."),
    ],
)
@pytest.mark.parametrize("options", [[], ["--input", "text"]])
def test_the_suffix_gives_the_format(name, content, options):
    assert sentences(save(name, content), *options) == ["Herons wade .", "We watch ."]
    assert len(sentences(name, "--input", "lines")) == len(content.splitlines())


@pytest.mark.parametrize(
    ("content", "found"),
    [
        (TREES, "trees"),
        ("\n# sent_id = 1\n(TOP=0.912 (INTJ=0.9 (UH Oh)))\n", "trees"),
        ("( (S\n", "trees"),
        (CONLLU, "conllu"),
        ('{"Text": "Go."}\n', "jsonl"),
        ('{"id": "a", "sentence": 0, "tokens": ["Go", "o', "parsed"),
        ("<!DOCTYPE html><p>Go.", "html"),
        ("1\n00:00:01,000 --> 00:00:02,000\nGo.\n", "srt"),
        ("(See (Marsh 2001).)\n", None),
        ("(A) Stir it (twice).\n", None),
        ("(APPLAUSE)\nThank you.\n", None),
        ('{"colour": 3}\n', None),
        ('{"sentence": "Go.", "tokens": ["Go", "."]}\n', None),
        ("{Laughter} Well.\n", None),
        ("1\tHerons wade.\n", None),
    ],
)
def test_the_content_gives_the_format(content, found):
    assert sniff(content, "text") == found


def test_trees_are_searched_as_they_are_and_parsed_from_their_words():
    for arguments, stdin in (([save("trees.txt", TREES)], ""), ([], TREES)):
        found = output_of("search", "VP < VBP", "--format", "brackets", *arguments, stdin=stdin)
        assert found == "(VP (VBP wade))\n(VP (VBP watch))\n"
        assert sentences(*arguments, stdin=stdin) == ["Herons wade", "We watch"]


def test_conllu_gives_its_words_and_its_documents():
    records = parsed(stdin=CONLLU)
    assert [(x["id"], x["sentence"], x["tokens"]) for x in records] == [
        ("one", 0, ["We", "ca", "n't", "."]),
        ("one", 1, ["Wait"]),
        ("two", 0, ["New York"]),
    ]
    assert records[0]["offsets"] == [[0, 2], [3, 5], [5, 8], [8, 9]]
    result = invoke("parse", save("a.conllu", CONLLU.replace("\n\n1\tWait", "\n1\tWait")))
    assert result.exit_code == 1 and "a.conllu, line 8: ID is 1 where word 5" in result.stderr


def test_the_json_of_parse_keeps_its_trees_and_ids():
    rows = [{"id": n // 2, "text": "Go on. " * (1 + n % 3 * 20)} for n in range(60)]
    save("rows.jsonl", "".join(f"{json.dumps(row)}\n" for row in rows))
    output_of("parse", "rows.jsonl", "--model", TINY, "-o", "out.jsonl")
    written = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    found = batches("out.jsonl")
    assert len(found) > 3 and [x.finished for x in found] == [False] * (len(found) - 1) + [True]
    assert [tree for x in found for tree in x.forest.strings()] == [x["tree"] for x in written]
    places = [
        (x.ids[i], n) for x in found for i, n in zip(x.documents(), x.sentences(), strict=True)
    ]
    assert places == [(str(x["id"]), x["sentence"]) for x in written]
    assert {x.serial + i for x in found for i in range(len(x.ids))} == set(range(60))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.rtf", "x", "RTF"),
        ("a.txt", "{\\rtf1\\ansi Go.}", "RTF"),
        ("a.txt", '<?xml version="1.0"?><a/>', "XML"),
        ("a.doc", "x", "an older Word document"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0\0", "an image"),
    ],
)
@pytest.mark.filterwarnings("default")
def test_another_format_is_refused_by_name_or_left_out_of_a_folder(name, content, kind):
    path = Path(save(f"essays/{name}", content))
    result = invoke("parse", "--model", TINY, path)
    assert (result.exit_code, result.stdout) == (
        1,
        "",
    ) and f"{path}: this is {kind}" in result.stderr
    save("essays/b.txt", "Go.")
    result = invoke("parse", "--model", TINY, "essays")
    assert (result.exit_code, result.stdout.count("\n")) == (0, 1)
    assert f"warning: {path}: this is {kind}" in result.stderr and "left out" in result.stderr


@pytest.mark.parametrize(
    ("declared", "codec", "word"),
    [("iso-8859-1", "cp1252", "café"), ("koi8-r", "koi8-r", "да"), ("iso-8859-2", "utf-8", "café")],
)
def test_a_web_page_declares_its_encoding(declared, codec, word):
    page = (
        f"<!--{' ' * 2000}--><meta http-equiv=Content-Type content='text/html; charset={declared}'>"
    )
    assert sentences(save("a.html", f"{page}<p>Say {word}".encode(codec))) == [f"Say {word}"]


@pytest.mark.parametrize("text", ["The café shut", "I’m late", "She said “no” twice"])
def test_mac_roman_is_not_taken_for_windows_1252(text):
    wanted = sentences(stdin=text)
    assert sentences(save("a.txt", text.encode("cp1252"))) == wanted
    name = save("b.txt", text.encode("mac_roman"))
    assert "it may be mac_roman" in invoke("parse", name).stderr
    assert sentences(name, "--encoding=mac_roman") == wanted


@pytest.mark.parametrize("width", [40, 60, 72, 100])
def test_hard_wrapped_prose_in_a_file_is_running_text(width):
    text = f"The Canal\n\n{textwrap.fill(PROSE, width)}\n"
    assert len(sentences(save("a.txt", text))) == 4
    assert len(sentences(stdin=text)) == text.count("\n")


def test_a_sentence_on_each_line_is_never_hard_wrapped(sample):
    lines = [" ".join(tree.leaves()) for tree in sample]
    alike = sorted(lines, key=len)
    for form in (lines, alike, *([x.lower().rstrip(" .") for x in xs] for xs in (lines, alike))):
        for size in (3, 10, 50):
            for start in range(0, len(form), size):
                assert not is_hard_wrapped("\n".join(form[start : start + size]))


@pytest.mark.parametrize(
    "text",
    [
        "i went to the store with my friend\nit was closed. so we went home.\n",
        "Notes from the meeting of the whole team\niPhone sales rose. They fell later.\n",
    ],
)
def test_a_few_lines_that_are_full_by_chance_are_not_hard_wrapped(text):
    assert not is_hard_wrapped(text)


def test_the_sentences_of_a_line_stand_side_by_side():
    line = "  Herons wade.  We watch them (twice). Do they mind? "
    options = ["--format", "json", "--confidence", "--function-tags", "--dependencies"]
    whole, *alone = (
        json.loads(record)
        for mode, stdin in (([], line), (["--input", "text"], line))
        for record in output_of("parse", *options, *mode, stdin=stdin).splitlines()
    )
    assert whole["tree"] == f"(TOP {' '.join(x['tree'][5:-1] for x in alone)})"
    assert whole["offsets"] == [pair for x in alone for pair in x["offsets"]]
    assert whole["score"] == pytest.approx(sum(x["score"] for x in alone))
    assert whole["confidence"] < min(x["confidence"] for x in alone)
    assert whole["heads"][3:10] == [None if x is None else x + 3 for x in alone[1]["heads"]]
    assert output_of("parse", "--format", "conllu", stdin=line).count("# sent_id") == 3


def test_a_line_with_one_sentence_is_parsed_as_with_input_lines():
    text = "\n Herons wade. \n\n\t\nMr. Poe came\nAnn said... Why not?\n“Row on.” — The captain\n\n"
    assert parsed(stdin=text) == parsed("--input", "lines", stdin=text)


def test_the_best_trees_of_a_line_combine_those_of_its_sentences():
    line = "Herons wade in the river. We watch them. They fly off.\n"
    _, whole, _ = parsed("--nbest", 4, stdin=f"Go.\n{line}\n")
    a, b, c = (x["nbest"] for x in parsed("--nbest", 4, "--input", "text", stdin=line))
    trees = {
        f"(TOP {' '.join(t['tree'][5:-1] for t in (x, y, z))})": x["score"]
        + y["score"]
        + z["score"]
        for x in a
        for y in b
        for z in c
    }
    scores = [x["score"] for x in whole["nbest"]]
    assert scores == pytest.approx(sorted(trees.values(), reverse=True)[:4])
    assert scores == pytest.approx([trees[x["tree"]] for x in whole["nbest"]])


def test_the_suffix_of_the_output_gives_its_format():
    for name, start in {"a.JSON": "{", "a.tex": "\\documentclass", "a.out": "(TOP"}.items():
        output_of("parse", "--model", TINY, "-o", name, stdin="Go.")
        assert start in Path(name).read_text()[:200]
    result = invoke("parse", "-o", "a.png")
    assert result.exit_code == 2 and "writes no .png files" in result.stderr


@pytest.mark.parametrize("size", [12, 49152])
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_batch_shows_where_lines_and_paragraphs_start(monkeypatch, name, size):
    monkeypatch.setattr(batching, "BATCH_CHARACTERS", size)
    monkeypatch.setattr(reader, "_WHOLE_FILE", size)
    found = batches(save(name, "We sat. We ate.\r\nWe left.\r\n\r\nIt rained. We ran.\r\n"))
    assert [x for batch in found for x in batch.line_starts] == [True, False, True, True, False]
    assert [x for batch in found for x in batch.paragraph_starts] == [
        True,
        False,
        False,
        True,
        False,
    ]
    assert found[0].from_text and found[-1].has_text[-1]


def test_a_batch_has_the_kept_fields_and_shows_which_documents_are_blank():
    save("a.csv", f"text,Level\n ,A1\nGo.,B2\n{'Go on. ' * 8000},C1\n")
    found = batches("a.csv", keep=["level"])
    ends = [(x.fields[i], x.has_text[i]) for x in found if x.finished for i in range(len(x.ids))]
    assert ends == [({"level": "A1"}, False), ({"level": "B2"}, True), ({"level": "C1"}, True)]
    with pytest.raises(fastrnn.InputError, match="no field 'age'; the fields are 'text', 'Level'"):
        batches("a.csv", keep=["age"])
    with pytest.raises(fastrnn.InputError, match="no fields for --keep"):
        batches(save("a.txt", "Go."), keep=["age"])
    assert list(batches(save("a.html", "<pre>x</pre>"))[0].has_text) == [True]
    assert not batches(save("a.mrg", TREES))[0].from_text


def test_office_documents_and_subtitles_are_read_by_their_suffixes():
    for module in ("docx", "pypdf", "pysubs2", "python_calamine"):
        pytest.importorskip(module)
    paragraphs = "".join(f"<w:p><w:r><w:t>{x}</w:t></w:r></w:p>" for x in ("Herons", "We watch."))
    save("all/a.docx", word_file(paragraphs))
    save("all/b.pdf", pdf_file(text_at(700, "Herons wade.")))
    save("all/c.srt", "1\n00:00:01,000 --> 00:00:02,000\nThey fly.\n")
    rows = [["Spring survey"], ["id", "text"], ["r1", "We sat. We ate."]]
    save("all/d.xlsx", excel_file(sheet_xml(rows)))
    assert [(Path(x["id"]).name, " ".join(x["tokens"])) for x in parsed("all")] == [
        ("a.docx", "Herons"),
        ("a.docx", "We watch ."),
        ("b.pdf", "Herons wade ."),
        ("c.srt", "They fly ."),
        ("r1", "We sat ."),
        ("r1", "We ate ."),
    ]
