import re
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from support.tree_strategies import trees

from fastrnn.base.arrays import bounds_of
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.pictures import latex
from fastrnn.io.pictures.figure import width_of
from fastrnn.io.writers.formats import Format, open_writer
from fastrnn.tree import Tree, forest_of, make_tree

SVG = "{http://www.w3.org/2000/svg}"
HOSTILE = ["<script>", "\\input{x}", "%", "=1+1", "a,b]", "#$&_^~", "}{", '"', "--", "]]>", "鯨é"]
UNSAFE = ["\x1b[2J", "\0", "\ud800", "\uffff", "\u202e"]
SMALL = Tree.from_string("(S (NP (NNS Bees)) (VP (VBP hum)))")
DEEP = Tree.from_string("(S (A a) " * 1500 + "(A b)" + ")" * 1500)


def flat(words):
    return make_tree(words, words, [("S", 0, len(words))])


def written(style, *given, select=(), **columns):
    writer, forest = open_writer(Format(style, select)), replace(forest_of(given), **columns)
    rendered = writer.render(ParsedBatch(forest=forest, ids=[""], bounds=bounds_of([len(given)])))
    return b"".join([writer.head(), *writer.place(rendered), writer.tail(complete=True)]).decode()


def texts(svg):
    return list(ElementTree.fromstring(svg.encode()).iter(f"{SVG}text"))


def drawing(page):
    """The page's first tree, which is also XML once `open` has a value."""
    found = re.search(r'<div class="tree.*?(?=\n</figure>)', page, re.S)
    return ElementTree.fromstring(found[0].replace("<details open", '<details open=""'))


@settings(max_examples=40)
@given(trees())
def test_svg_shows_every_node_and_none_over_another(tree):
    found = texts(tree.to_svg())
    assert [x.text for x in found] == [x for n in tree.subtrees() for x in (n.label, n.word) if x]
    boxes = []
    for text in found:
        half = width_of(text.text) * int(text.get("font-size")) / 2
        boxes.append((int(text.get("y")), int(text.get("x")) - half, int(text.get("x")) + half))
    assert all(a[0] < b[0] or a[2] < b[1] for a, b in pairwise(sorted(boxes)))
    width = int(ElementTree.fromstring(tree.to_svg()).get("width"))
    assert all(0 < left < right < width for _, left, right in boxes)


def test_svg_stacks_many_trees():
    one, two = (ElementTree.fromstring(written("svg", *[SMALL] * n)) for n in (1, 2))
    assert int(two.get("height")) == 2 * int(one.get("height"))
    assert two.findall(f"{SVG}g")[1].get("transform") == f"translate(0 {one.get('height')})"
    assert texts(written("svg")) == []


@settings(max_examples=40)
@given(trees())
def test_html_nests_a_foldable_element_for_each_phrase(tree):
    def brackets(element):
        if element.tag == "details":
            inside = " ".join(map(brackets, element.find("div")))
            return f"({element.find('summary/b').text} {inside})"
        return f"({element.find('b').text} {element.find('bdi').text})"

    assert brackets(drawing(written("html", tree))[0]) == str(tree).replace(" )", ")")


@settings(max_examples=40)
@given(trees())
def test_html_drops_every_word_to_one_line(tree):
    def levels(element, depth):
        yield depth + int(element.get("style").removeprefix("--drop:"))
        for child in element.find("div") if element.tag == "details" else ():
            yield from levels(child, depth + 1)

    assert set(levels(drawing(written("html", tree))[0], 0)) == {tree.height() - 2}


def test_html_names_a_folded_phrase():
    page = drawing(written("html", flat(["ox"] * 40)))
    assert page.find("details/summary").get("data-words") == "ox … ox"


def test_html_explains_only_the_penn_treebanks_labels():
    def titles(brackets, **columns):
        page = drawing(written("html", Tree.from_string(brackets), **columns))
        return [label.get("title") for label in page.iter("b")]

    assert titles("(ZP (NP-SBJ-1 (NNS Bees)))") == [None, "noun phrase; subject", "noun, plural"]
    assert titles("(PP (N 梟) (P が))") == [None] * 3
    assert titles("(NP (NNS Bees))", language="generic") == [None] * 2


def test_latex_of_a_subtree():
    assert SMALL[0].to_latex() == "\\begin{forest}\n[{NP}\n  [{NNS} [{Bees}]]]\n\\end{forest}\n"
    assert "[{NP}, draw\n" in written("latex", SMALL, select=["NP"])


def test_text_stays_text():
    tree = flat(HOSTILE)
    assert [x.text for x in texts(tree.to_svg())][2::2] == HOSTILE
    assert [x.text for x in drawing(written("html", tree)).iter("bdi")] == HOSTILE
    assert latex.escape("\\input{x}%--") == r"\textbackslash{}input\{x\}\%-{}-"
    assert "U+9BE8" in tree.to_latex()


@pytest.mark.parametrize("style", ["html", "latex", "svg"])
def test_what_a_format_cannot_hold_is_replaced(style):
    output = written(style, flat(UNSAFE))
    assert output.replace("\n", "").isprintable()
    assert output.count("\ufffd") >= 2 * len(UNSAFE)


@pytest.mark.parametrize("style", ["html", "latex", "svg"])
def test_every_word_of_a_very_deep_tree_is_kept(style):
    assert len(re.findall(r"[ >{]a[ <}]?(?=[]}/])", written(style, DEEP))) == 1500


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    if subprocess.run(
        ["kpsewhich", "standalone.cls", "forest.sty"], capture_output=True
    ).returncode:
        pytest.skip("needs the standalone and forest packages")
    ranked = {"owners": np.zeros(2, np.int32), "scores": np.zeros(2)}
    source = written("latex", flat(HOSTILE + UNSAFE), flat(["W" * 2000]), **ranked)
    (tmp_path / "trees.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "trees.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert b"(2 pages" in done.stdout
