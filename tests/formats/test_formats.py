"""What `fastrnn parse` prints in each format."""

import json
import subprocess
import sys
from dataclasses import replace
from functools import partial
from html.parser import HTMLParser
from xml.etree import ElementTree

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import invoke
from support.sentences import ENGLISH

import fastrnn
from fastrnn.io.batching import sentence_part, tree_part
from fastrnn.io.documents import Document
from fastrnn.io.writers.formats import Format, open_writer
from fastrnn.text.request import Request
from fastrnn.tree import forest_of, trees_of

LINES = ["The  old man caught a fish (a pike).", "", "Café owners like 抹茶.", "   ", "Oh"]
TEXT = "\n".join(LINES) + "\n"


@pytest.fixture(scope="module")
def parser():
    return fastrnn.load(confidence=True)


def call(options, text=TEXT):
    return invoke("parse", "--threads", "1", *options.split(), stdin=text)


def output(options, text=TEXT):
    result = call(options, text)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout


def fields(options, text=TEXT):
    return [line.split("\t") if line else [] for line in output(options, text).splitlines()]


def records(options, text=TEXT):
    found = [json.loads(line) for line in output(f"--format json {options}", text).splitlines()]
    return [{k: v for k, v in each.items() if k not in ("id", "sentence")} for each in found]


class Page(HTMLParser):
    """Each element of a page as (name, attributes, its own text)."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.inside = [], False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append([tag, dict(attrs), ""])
        self.inside = True

    def handle_endtag(self, tag):
        self.inside = False

    def handle_data(self, data):
        if self.inside:
            self.elements[-1][2] += data

    def texts(self, name):
        return [text for tag, _, text in self.elements if tag == name]


def test_plain_brackets_import_no_other_format():
    script = (
        "import sys; from fastrnn.cli import cli; cli(['parse'], standalone_mode=False); "
        "print({'fastrnn.io.pictures.html', 'fastrnn.io.pictures.terminal', 'html', 'rich'}"
        " & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=b"Hi", capture_output=True)
    assert done.stdout.startswith(b"(TOP")
    assert done.stdout.splitlines()[1:] == [b"set()"]


def test_select_prints_phrases_as_written(parser):
    found = fields("--select NP")
    assert found == [[node.text for node in parser.parse(x).subtrees("NP")] for x in LINES]
    assert "The  old man" in found[0]


def test_select_takes_several_labels_and_tags():
    assert fields("--select VP --select DT", "The man left.") == [["The", "left"]]


@pytest.mark.parametrize("gap", ["\t", " \r\n  ", "\f", "\x1c", "\x85", "\u2028"])
def test_a_selected_phrase_stays_in_its_field(gap):
    text = f"the grey{gap}heron  stood still"
    assert fields("--input text --select TOP", text) == [["the grey heron  stood still"]]
    [record] = records("--input text --select TOP", text)
    assert record["spans"][0]["text"] == text


@given(
    st.lists(st.text(st.sampled_from('ab (\\"<\t\r\x0b\x1d\x85\u2029鯨'), max_size=9), max_size=4),
    st.sampled_from(["brackets", "json"]),
    st.sampled_from([{"select": ("TOP", "NP")}, {"nbest": 2}, {"confidence": True}]),
)
def test_each_sentence_gets_one_line(parser, sentences, style, options):
    request, pipeline = Request(ENGLISH.tokenize_strings(sentences)), parser._pipeline
    parse = partial(pipeline.parse_nbest, count=2) if "nbest" in options else pipeline.parse
    batch = sentence_part(Document("-", "", ""), request).parsed(parse)
    printed = open_writer(Format(style, **options)).render(batch)
    assert len(printed.decode().splitlines()) == len(sentences)


def test_json_is_each_tree_as_a_dictionary():
    plain = fastrnn.load()
    assert records("") == [plain.parse(line).to_dict() for line in LINES]
    assert "抹茶" in output("--format json")


def test_json_has_a_forests_functions_and_dependencies():
    [tree] = fastrnn.load().parse_many(["Owls hoot"])
    forest = forest_of([tree])
    subject = len(forest.names)
    forest = replace(
        forest,
        names=[*forest.names, "-SBJ", "nsubj", "root"],
        functions=np.where(forest.ends == 1, subject, -1).astype(np.int32),
        heads=np.array([1, -1], np.int32),
        relations=np.array([subject + 1, subject + 2], np.int32),
    )
    batch = tree_part(Document("-", "", ""), forest)
    record = json.loads(open_writer(Format("json")).render(batch))
    assert record.items() >= trees_of(forest)[0].to_dict().items()
    assert "NP-SBJ" in record["tree"] and record["heads"] == [1, None]
    for label in ("NP", "NP-SBJ"):
        assert open_writer(Format(select=[label])).render(batch) == b"Owls\n"


@pytest.mark.parametrize("style", ["brackets", "json", "pretty", "html", "latex", "svg"])
def test_the_root_can_be_renamed(style):
    usual = output(f"--format {style}").replace(' title="the whole sentence"', "")
    assert "TOP" in usual
    assert output(f"--format {style} --root SOP").replace("SOP", "TOP") == usual


def test_select_passes_no_escape_code_on():
    assert fields("--select TOP", "a \x1b[2J \x9b b") == [["a \ufffd[2J \ufffd b"]]
    assert output("--select TOP --format json", "a \x1b[2J \x9b b").strip().isprintable()


def test_svg_is_one_image_and_latex_one_document():
    assert ElementTree.fromstring(output("--format svg")).tag.endswith("}svg")
    latex = output("--format latex")
    assert (latex.count("\\begin{forest}"), latex.count("\\end{document}")) == (3, 1)


def test_the_pictures_before_a_fault_are_a_whole_file():
    result = call("--format svg", b"Owls hoot.\n\0\n")
    assert result.exit_code == 1
    assert "Owls" in ElementTree.fromstring(result.stdout).itertext()


def test_json_offsets_of_selected_phrases_index_the_document():
    text = "Gulls circled the\nharbour.  A small boat came in."
    spans = [span for each in records("--input text --select NP", text) for span in each["spans"]]
    assert {"the\nharbour", "A small boat"} <= {span["text"] for span in spans}
    assert {span["label"] for span in spans} == {"NP"}
    assert all(text[span["start_char"] : span["end_char"]] == span["text"] for span in spans)


def test_json_escapes_half_a_surrogate_pair():
    assert fastrnn.Tree("NN", "a\ud800").to_dict()["tokens"] == ["a\ud800"]


def test_nbest_lists_trees_best_first(parser):
    best = [parser.nbest(line, 3) for line in LINES]
    assert len(best[0]) == 3
    assert fields("--nbest 3") == [[str(tree) for tree in each if tree.end] for each in best]
    for record, each in zip(records("--nbest 3"), best, strict=True):
        assert record.pop("nbest") == [{"tree": str(tree), "score": tree.score} for tree in each]
        assert record == each[0].to_dict()
    for style in ("pretty", "html"):
        assert f"3 of 3, score {best[0][2].score:.3f}" in output(f"--nbest 3 --format {style}")


def test_brackets_with_confidence_can_still_be_read(parser, tmp_path):
    line, tree = output("--confidence", LINES[0]), parser.parse(LINES[0])
    phrases = nltk.Tree.fromstring(line).subtrees(lambda node: node.height() > 2)
    assert [phrase.label() for phrase in phrases] == [
        f"{node.label}={node.confidence:.3f}" for node in tree.subtrees() if node.children
    ]
    (tmp_path / "out.mrg").write_text(line, encoding="utf-8")
    assert [str(read) for read in fastrnn.read_trees(tmp_path / "out.mrg")] == [str(tree)]


def test_confidence_shows_in_every_format(parser):
    line = "The man left."
    tree = parser.parse(line)
    sure = next(tree.subtrees("NP")).confidence
    assert fields("--confidence --select NP --select DT", line) == [
        [f"{sure:.3f} The man", "- The"]
    ]
    assert records("--confidence", line) == [tree.to_dict()]
    assert records("--confidence --select NP", line)[0]["spans"][0]["confidence"] == sure
    assert f"NP={sure:.3f}" in output("--confidence --format pretty", line)
    assert f"{sure:.3f}" in Page(output("--confidence --format html", line)).texts("small")


def test_pretty_draws_each_sentence_or_selected_phrase(parser):
    parsed = [parser.parse(line) for line in LINES if line.strip()]
    assert output("--format pretty") == "".join(f"{tree.pretty()}\n\n" for tree in parsed)
    phrases = [phrase for tree in parsed for phrase in tree.subtrees("NP")]
    assert output("--format pretty --select NP") == "".join(f"{x.pretty()}\n\n" for x in phrases)


def test_in_html_text_stays_text():
    words = ["<script>go()</script>", "&amp;", '"><img', "</bdi>", "鯨"]
    tagged = " ".join(f"{word}/<i>" for word in words)
    html = output("--format html --input tagged", f"{tagged}\n\n")
    page = Page(html)
    assert page.texts("bdi") == words
    assert page.texts("b").count("<i>") == len(words)
    assert len(page.texts("figcaption")) == 1
    assert not {"script", "img", "i", "link"} & {tag for tag, _, _ in page.elements}
    assert not any(sign in html for sign in ("//", "url(", "@import"))


def test_html_shows_where_a_control_character_was():
    page = Page(output("--format html", "a\ab \x1b c"))
    assert page.texts("figcaption") == ["a\ufffdb \ufffd c"]


def test_html_is_one_page_and_marks_selected_phrases(tmp_path):
    (tmp_path / "a.txt").write_text("The man left.\n")
    files = [str(tmp_path / "a.txt")] * 2
    html = invoke("parse", "--format", "html", "--select", "NP", *files).stdout
    assert html.startswith("<!DOCTYPE html>")
    assert html.count("<body>") == html.count("</html>") == 1
    assert html.count('class="phrase selected"') == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--nbest 0", "--nbest must be from 1 to 100"),
        ("--nbest 101", "--nbest must be from 1 to 100"),
        ("--nbest 2 --confidence", "cannot go with --nbest"),
        ("--nbest 2 --select NP", "needs --format json"),
        ("--nbest 2 --select NP --format pretty", "needs --format json"),
    ],
)
def test_a_wrong_call_is_refused_even_with_no_input(options, cause):
    result = call(options, "")
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.filterwarnings("default")
def test_an_unknown_label_gives_a_warning():
    result = call("--select np --select NN", "The man left.")
    assert (result.exit_code, result.stdout) == (0, "man\n")
    assert result.stderr == "warning: en has no label or tag 'np'; did you mean NP?\n"
