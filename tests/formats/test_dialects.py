"""Treebanks that are not plain Penn brackets are read rightly, or refused by name."""

import json
import warnings
from xml.etree import ElementTree

import pytest
from support.cli import invoke, output_of
from support.paths import STORED

from fastrnn.io import files

BARE = "(S (NP (NNS Owls)) (VP (VBP hoot)))"
OWLS = f"(TOP {BARE})"


@pytest.mark.parametrize(
    "text",
    [
        f"<s id=1> {OWLS}\n",
        f"<s id=1>{BARE}</s>\n",
        f"<p><s id=1> {OWLS} </s></p>",
        f'  <s id="1"> (\n{BARE}\n) </s>\n',
        f"/* 1 (of 2) */ {OWLS} /* end */\n",
        f"<HEADLINE> (AP) Owls are back </HEADLINE>\n<!-- one --> {OWLS}\n",
        f"\ufeff{OWLS}\n",
        f"\ufeff{OWLS}",
        f"\ufeff# a header\n{BARE}\n",
        f"\ufeff<s> {BARE}\n",
        "(S (NP-SBJ (NNS (Owls))) (VP (VBP (hoot)) (SBAR (0) (S (NP-SBJ (*-1))))))\n",
    ],
)
def test_files_that_give_the_plain_trees(text):
    assert output_of("treebank", "clean", stdin=text * 2) == f"{OWLS}\n" * 2


def test_a_word_in_brackets_may_have_a_space():
    text = "(S (NNP (New Delhi)) (VB (grows)) (CD (0)) (Z (.)))\n(S (UH (Oh)))"
    assert output_of("treebank", "words", stdin=text) == "New_Delhi grows 0 .\nOh\n"


@pytest.mark.parametrize(
    "text", ["(TOP (NP (NN)))", "(s (np (n owl)) (vp (v)))", "(S (NP (N)) (VP (V)))", "(S (NNowl))"]
)
def test_a_tag_without_a_word_is_not_taken_for_one_in_brackets(text):
    result = invoke("treebank", "words", stdin=text)
    assert result.exit_code == 1 and "has no word" in result.stderr


@pytest.mark.parametrize("start", ["# ", "* ", "% 12: ", "<s> Owls hoot "])
def test_a_tree_in_a_comment_is_named_once(start):
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        result = invoke("treebank", "clean", stdin=f"{OWLS}\n{start}{OWLS}\n{start}{OWLS}\n")
    assert (result.exit_code, result.stdout) == (0, f"{OWLS}\n")
    assert result.stderr.count("warning") == 1
    assert "line 2: this comment holds a tree" in result.stderr


RELATIVE = "(CP-REL (WNP-1 0) (C 0) (IP-SUB (NP-OB1 *T*-1) (NP-SBJ *pro*-N) (VBD fed)))"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"( (IP-MAT (NP (NUM 0) (NS owls) {RELATIVE})) (ID BIRDS,1.2))", "0 owls fed"),
        (f"( (ID BIRDS,1.2) (IP-MAT (NP (NS owls) {RELATIVE})))", "owls fed"),
        (f"(IP-MAT (NP (N 0) (N *sigh*) {RELATIVE}))", "0 *sigh* fed"),
        ("( (NP (P 0) (VB *) (NP *ICH*-12) (N owls)) (METADATA (YEAR 1350)) (ID B,3))", "owls"),
        ("(S (C 0) (NN *pro*))", "0 *pro*"),
    ],
)
def test_empty_elements_of_corpussearch(text, words):
    assert output_of("treebank", "words", stdin=f"{OWLS}\n{text}\n{OWLS}").splitlines()[1] == words


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{OWLS}\n(S (VP (VB 0=Look) (RP 2=up)) (NP (PRP 1=it)))", "line 2: this is discbracket"),
        ("(S (VB 1=Look) (RP 2=up))", "discbracket"),
        ("(ROOT (UH 0=Hi))", "discbracket"),
        ("(S (VP (VB 0) (RP 2)) (PRP 1))\tLook it up", "discbracket"),
        ("%% word tag\n#BOS 7 0\nEulen NN -- SB 500\n#500 S -- -- 0\n#EOS 7", "Negra export"),
        ("#FORMAT 4\n#BOT ORIGIN\n0\tnews\n#EOT ORIGIN\n", "Negra export"),
        ('<corpus>\n<s id="1">\n<terminals>\n<t word="Eulen"/>\n', "XML treebank"),
        ("# text = Hi\n1\tHi\thi\tINTJ\tUH\t_\t0\troot\t_\t_\n", "CoNLL"),
    ],
)
def test_other_formats_are_refused_even_when_bad_trees_are_skipped(text, cause):
    result = invoke("treebank", "words", "--skip-malformed", stdin=text)
    assert result.exit_code == 1 and cause in result.stderr and "=" not in result.stdout


def test_formulas_are_not_discbracket():
    text = "(X (SYM 0=1))\n(X (SYM 1=x) (SYM 3=y))\n(X (SYM 0=x) (NN holds))\n"
    assert output_of("treebank", "words", stdin=text) == "0=1\n1=x 3=y\n0=x holds\n"


def test_a_line_past_the_limit_is_refused_by_number(monkeypatch):
    monkeypatch.setattr(files, "ROW_LIMIT", 1 << 20)
    result = invoke("treebank", "clean", stdin=f"{OWLS}\n{OWLS * 30000}\n")
    assert result.exit_code == 1 and "line 2: it is longer than" in result.stderr


def test_words_with_invisible_characters_can_be_parsed_and_scored(tmp_path):
    words = ["a\u200bb", "\u200b", "c\u200e", "\ufeffd", "e\x1b[31m", "1\xa0000", "\x7f", "\xad"]
    (tmp_path / "gold").write_text(f"(S {' '.join(f'(NN {word})' for word in words)})", "utf-8")
    tokens = output_of("treebank", "words", tmp_path / "gold")
    assert "\x1b" not in tokens and "a\u200bb" in tokens
    model = STORED / "chart-1.safetensors"
    parses = output_of("parse", "--input", "tokens", "--model", model, stdin=tokens)
    score = json.loads(output_of("eval", tmp_path / "gold", "-", "--json", stdin=parses))
    assert (score["sentences"], score["errors"]) == (1, 0)


@pytest.mark.parametrize(
    "arguments",
    [
        ["words"],
        ["stats"],
        ["clean"],
        ["binarize"],
        *(["draw", "--format", x] for x in ("pretty", "html", "latex", "svg")),
    ],
)
def test_escape_codes_are_not_passed_on(arguments):
    shown = output_of("treebank", *arguments, stdin="(S\x1bc (N\x9bN a\x1b]0;b\x07))")
    assert not {"\x1b", "\x9b", "\x07"} & set(shown)


def test_draw_shows_trees_as_they_are_written():
    text = f"(TOP)\n( (S (NP-SBJ (-NONE- *)) (VB <b>)))\n{OWLS}"
    pretty = output_of("treebank", "draw", stdin=text)
    assert "NP-SBJ" in pretty and pretty.count("TOP") == 2
    assert output_of("treebank", "draw", "--format", "html", stdin=text).count("<figure") == 2
    assert output_of("treebank", "draw", "--format", "latex", stdin=text).count("{forest}\n[") == 2
    broken = invoke("treebank", "draw", "--format", "svg", stdin=f"{text}\n(TOP (S")
    assert broken.exit_code == 1 and "line 4" in broken.stderr
    assert {"<b>", "*", "hoot"} <= set(ElementTree.fromstring(broken.stdout).itertext())
    assert invoke("treebank", "draw", "--format", "html", "absent").stdout == ""


def test_a_files_name_passes_no_escape_code_on(tmp_path):
    (tmp_path / "a\x9b.mrg").write_text("(S (NN ))")
    result = invoke("treebank", "words", "--skip-malformed", tmp_path)
    assert "a\ufffd.mrg" in result.stderr


def test_a_missing_treebank_is_refused_before_any_is_printed(tmp_path):
    (tmp_path / "a").write_text(OWLS)
    result = invoke("treebank", "draw", tmp_path / "a", tmp_path / "b")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "b: no such file" in result.stderr
