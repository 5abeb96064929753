import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import invoke
from support.tree_strategies import trees

from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_words
from fastrnn.forest.labels import category, without_indices
from fastrnn.io.treebank import reader
from fastrnn.io.treebank.reader import read_forests
from fastrnn.tree import Tree, trees_of
from fastrnn.treebanks import read_trees

BARE = "(S (NP (NNS Owls)) (VP (VBP hoot)))"
OWLS = f"(TOP {BARE})"
INDENTED = "( (S\n    (NP (NNS Owls))\n    (VP (VBP hoot))))"


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "bank.mrg"

    def write(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def located(path, **options):
    """Each tree, with its file and line."""
    return [
        (tree, batch.name, line)
        for batch in read_forests([path], **options)
        for tree, line in zip(trees_of(batch.forest), batch.lines, strict=True)
    ]


def read(path, **options):
    return [str(tree) for tree in read_trees(path, **options)]


@pytest.mark.parametrize(
    "text",
    [
        BARE,
        f"({BARE})",
        f"(ROOT {BARE})",
        f"(S1 {BARE})",
        f"(VROOT {BARE})",
        f"( (ROOT {BARE}) )",
        f"(\n(TOP {BARE})\n)",
        INDENTED,
        INDENTED.replace("\n", "\n\n"),
        INDENTED.replace("    ", ""),
        INDENTED.replace("\n", "\n; a note :)\n").replace("(S\n; a note :)", "(S"),
        OWLS.replace("(", "( ").replace(")", " )"),
        OWLS.replace(" ", "\n"),
        OWLS.replace(" ", "\xa0"),
        f"*x*  Copyright (C)  *x*\n=====\n# 1)\n% (\n<S ID=1>\n{OWLS}\n</S>",
        f"( (CODE <begin>))\n(TOP (CODE (SYM A) (. .)))\n{OWLS}",
        "( (S (NP-SBJ-1 (NNS Owls)) (VP=2 (VBP hoot) (S (NP (-NONE- *-1))) (CODE <p>))))",
        "( (S (NP-SBJ##case=nom## (NNS##lem=owl|num=pl## Owls)) (VP (VBP-HD hoot))))",
        "( (S (NP-OB1 *pro*) (NP;*SBJ* (NNS Owls)) (VP (VBP hoot))) (ID 7_birds))",
    ],
)
def test_layouts_and_conventions(save, text):
    assert read(save(f"{text}\n{text}")) == [OWLS, OWLS]


@pytest.mark.parametrize(
    "text",
    [
        "(TOP (S (VB Go)) (S (VB Stop)) (. !))",
        "(TOP (NN owl))",
        "(TOP)",
        "(TOP (NP (-LRB- -LRB-) (# #) (SYM \\ ) (NN *sigh*) (: ;) (ID x)))",
    ],
)
def test_clean_trees_come_back_unchanged(save, text):
    assert read(save(text)) == [text]


def test_words_that_look_like_markup_are_kept(save):
    path = save("(NP (SYM\n  #) (CODE -LRB-) (CD 1\xa0000) (PU \u3000) (SYM \\))")
    assert read_trees(path)[0].leaves() == ["#", "-LRB-", "1\xa0000", "\u3000", "\\"]


@pytest.mark.parametrize(
    ("label", "whole", "short"),
    [
        ("NP-SBJ-1=2", "NP-SBJ", "NP"),
        ("S-TTL-3-FRM", "S-TTL-FRM", "S"),
        ("NP-OB1", "NP-OB1", "NP"),
        ("PP-2;*", "PP;*", "PP"),
        *[(same, same, same) for same in ["-LRB-", "--", "$-", "PRP$", "#", ";", "NP*X", "!S"]],
    ],
)
def test_labels(label, whole, short):
    assert (without_indices(label), category(label)) == (whole, short)


def test_function_tags_can_be_kept(save):
    path = save("(S (NP-SBJ-1 (NN owl)))")
    assert read(path, function_tags=True) == ["(TOP (S (NP-SBJ (NN owl))))"]


@pytest.mark.parametrize("good", [OWLS, INDENTED])
@pytest.mark.parametrize(
    ("bad", "offset", "cause"),
    [
        (OWLS[:-1], 0, "not closed"),
        (OWLS[:20], 0, "has no tag"),
        (OWLS + ")", 0, "closes nothing"),
        (INDENTED[:-2], 0, "not closed"),
        (INDENTED.replace("Owls))", "Owls))))"), 2, "closes nothing"),
        ("(())", 0, "has no word"),
        (INDENTED.replace("hoot", ""), 2, "'(VBP)' has no word"),
        ("(TOP (NP barn owl))", 0, "several words"),
        ("(TOP (NP barn (NN owl)))", 0, "'barn' has no tag"),
        ("(TOP (NP (NN barn) owl))", 0, "'owl' has no tag"),
        ("(TOP (S ( (NN owl))))", 0, "has no label"),
        ("Owls hoot.", 0, "expected a tree"),
        pytest.param("(X " * 10_001 + "(NN owl)" + ")" * 10_001, 0, "10,000 deep", id="deep"),
    ],
)
def test_a_malformed_tree_is_named_and_spoils_no_other(save, good, bad, offset, cause):
    path = save(f"{good}\n{bad}\n{good}\n")
    with pytest.raises(InputError) as caught:
        read_trees(path)
    line = good.count("\n") + 2 + offset
    assert str(caught.value).startswith(f"{path}, line {line}: ")
    assert cause in str(caught.value)
    with pytest.warns(UserWarning, match="skipped: 1;"):
        assert read(path, skip_malformed=True) == [OWLS, OWLS]


def test_an_unclosed_tree_without_a_wrapper_spoils_no_other(save):
    errors = []
    path = save(f"{BARE[:-1]}\n{BARE}\n{BARE}")
    assert [line for _, _, line in located(path, on_malformed=errors.append)] == [2, 3]
    assert len(errors) == 1


def test_each_tree_has_its_line(save):
    path = save(f"# notes\n{INDENTED} {OWLS}\n\n  {BARE}\n")
    assert [each[1:] for each in located(path)] == [(str(path), n) for n in (2, 4, 6)]


def test_encodings(save):
    text = "( (NP\r\n  (NN café)))\r\n"
    wanted = ["(TOP (NP (NN café)))"]
    for content in (text.encode("utf-16"), gzip.compress(text.encode("utf-8-sig"))):
        assert read(save(content)) == wanted
    assert read(save(text.encode("cp1252"))) == wanted
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        read(save(b"\xef\xbb\xbf" + text.encode("cp1252")), skip_malformed=True)


def test_folders(tmp_path):
    with pytest.raises(InputError, match="no treebank files"):
        read_trees(tmp_path)
    with pytest.raises(InputError, match=r"absent\.mrg"):
        read_trees(tmp_path / "absent.mrg")
    files = {
        "01/b.parse": b"(NN b)",
        "00/a.mrg.gz": gzip.compress(b"(NN a)"),
        "c.txt": b"# trees\n(NP (NN c))",
        "c.txt~": b"(NP (NN old))",
        "README": b"(c) the authors",
        "logo.png": b"\x89PNG\0",
        ".cache/d.mrg": b"(NN hidden)",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert [tree.text for tree in read_trees(tmp_path)] == ["a", "b", "c"]
    (tmp_path / "e.txt").write_bytes(b"\xef\xbb\xbf(NP (NN caf\xe9))")
    with pytest.raises(InputError, match=r"e\.txt, line 1"):
        read_trees(tmp_path)
    (tmp_path / "e.txt").write_bytes("(NP (NN e))".encode("utf-16-le"))
    with pytest.raises(InputError, match=r"e\.txt, line 1.*UTF-16"):
        read_trees(tmp_path)
    (tmp_path / "e.txt").write_bytes(gzip.compress(b"(NP (NN e))")[:15])
    with pytest.warns(UserWarning, match=r"skipped .*e\.txt"):
        assert len(read_trees(tmp_path)) == 3
    (tmp_path / "e.txt").write_bytes("# 上\n(NP (NN café))".encode("utf-16"))
    (tmp_path / "f.txt").write_bytes("(NP (NN café))".encode("cp1252"))
    assert [tree.text for tree in read_trees(tmp_path)][3:] == ["café", "café"]


@given(st.lists(trees(), max_size=3), st.sampled_from([" ", "\n", "\r\n  ", " \n\n\t"]))
def test_written_trees_are_read_back(save, written, space):
    text = "\n".join(map(str, written)).replace(" (", space + "(")
    assert read_trees(save(text)) == written


@given(st.lists(st.sampled_from([*"(()) \n#x", "TOP", "(NN owl)", "-NONE-", "CODE", "ID"])))
def test_any_text_gives_whole_trees_or_errors(save, pieces):
    for tree, _, _ in located(save("".join(pieces)), on_malformed=str):
        assert read_trees(save(str(tree))) == [tree]


def test_commands():
    def run(*arguments, text):
        result = invoke("treebank", *arguments, stdin=text)
        return result.stdout, result.stderr

    flat = "(TOP (NP (DT a) (JJ grey) (CD 1\xa00)))\n"
    binary = "(TOP (NP (DT a) (!NP (JJ grey) (CD 1_0))))\n"
    assert run("clean", text=INDENTED) == (OWLS + "\n", "")
    assert run("binarize", text=flat) == (binary, "")
    assert run("unbinarize", text=binary) == (flat.replace("\xa0", "_"), "")
    assert run("words", text=flat + OWLS) == ("a grey 1_0\nOwls hoot\n", "")
    stats = " ".join(run("stats", text=flat + OWLS)[0].split())
    assert stats.startswith("trees 2 tokens 5 distinct words 5 phrases 4 mean length 2.5 longest 3")
    assert "labels 3 NP 2 S 1 VP 1 tags 5" in stats
    output, messages = run("clean", "--skip-malformed", text=f"(())\n{OWLS}")
    assert output == OWLS + "\n"
    assert "standard input, line 1" in messages
    assert messages.endswith("skipped 1 malformed tree\n")


def test_distributed_files_give_the_prepared_words(shared):
    folder = shared / "data" / "craft"
    original, prepared = (
        {tuple(escape_words(tree.leaves())) for tree in read_trees(folder / name)}
        for name in ("original/dev", "dev.mrg")
    )
    assert len(prepared) > 2500
    assert prepared <= original


@pytest.mark.parametrize("size", [1, 7, 64])
def test_batches_may_end_anywhere(save, monkeypatch, size):
    path = save(f"# notes\n{INDENTED} {OWLS}\n(())\n; more\n{INDENTED[:-1]}\n{INDENTED}\n" * 3)
    wanted_errors, errors = [], []
    wanted = located(path, on_malformed=wanted_errors.append)
    monkeypatch.setattr(reader, "_READ_SIZE", size)
    monkeypatch.setattr(reader, "_MAX_NAMES", 1)
    assert located(path, on_malformed=errors.append) == wanted
    assert list(map(str, errors)) == list(map(str, wanted_errors))
    assert (len(wanted), len(errors)) == (9, 6)


def plain_read(text):
    """The reader's twin: one well-formed tree as nested lists."""
    stack = [[]]
    for piece in text.replace("(", " ( ").replace(")", " ) ").split():
        if piece == "(":
            stack.append([])
        else:
            finished = stack.pop() if piece == ")" else piece
            stack[-1].append(finished)
    return stack[0][0]


@given(trees(words=st.text(min_size=1), labels=st.sampled_from(["S", "NP-SBJ=1", "句", "𝐗"])))
def test_the_reader_agrees_with_its_twin(tree):
    def nested(node):
        return node if isinstance(node, str) else [node.label, *map(nested, node)]

    assert nested(Tree.from_string(str(tree))) == plain_read(str(tree))


def test_trees_as_written_and_the_text_of_cleaned_ones(save):
    text = "( (S (NP-SBJ-1 (-NONE- *)) (CODE <bracket>) (VB-X Go) (CODE <p>) (RB home)))"
    ((written, _, _),) = located(save(text), cleaned=False)
    assert str(written) == "(TOP" + text[1:]
    cleaned = read_trees(save(f"(TOP)\n{text}\n{text}"))[2]
    assert (cleaned.text, cleaned[0][-1].start_char, cleaned.end_char) == ("-LSB- Go home", 9, 13)
