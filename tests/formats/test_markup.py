import html
import random
import re
from itertools import pairwise

import pytest
from support.sentences import ENGLISH

from fastrnn.errors import InputError
from fastrnn.io.splitting import split_documents, split_in_parts, without_markup

MARKDOWN = """\
---
title: Left out
---
Bees &amp; wasps
================

## 2. Keep a **hive** ##

Read [the *guide*](/the "the") first. Run `` hive add -n 2. Go `` now, \\*gently\\*.
See <https://b.example/x%20y>.[^1] ![A hive](hive.png)

```sh
left out
```

    left out too

$$
e = 1
$$

1. 1
2. [x] buy ~~two~~ frames
   > - wax from <b>the</b><!-- no --> `shop
   >   --all`'s shelf

| Month | Month |
|---|---|
| May \\| June | <code>a  b</code><br><br>so |

<div>Honey
<script>left out</script> &eacute;clair</div>

[guide]: https://c.example
"""
HTML = """\
<!DOCTYPE html><title>Bees &amp; wasps</title><style>p { color: red }</style>
<h1>Keep a <em>hive</em></h1>
<p>Read <a href="https://a.example/?a=1&amp;b=2">the
     guide</a> first. Run <code> hive <b>add</b>
  -n 2. Go </code>now &lt;gently&gt;<script>if (a < b) go("<p>left out")</script>.
<pre><code>left out</code></pre><![endif]><!-- left out -->
<ul><li>caf&#233; wax<li>un<b>capped</b> &eacutetude, AT&T</ul>
<table><tr><td>May<td>June</table>one<br><br>two <svg><text>left out</text></svg>
"""


def split(documents, markup):
    return split_documents([without_markup(x, markup) if markup else x for x in documents], ENGLISH)


def words(found):
    text, offsets, bounds, _ = found.tokens
    tokens = [text[start:end] for start, end in offsets]
    return ["·".join(tokens[first:last]) for first, last in pairwise(bounds)]


def rewritten(document, markup):
    """How the document spells each token that it does not hold as it is."""
    found = split([document], markup)
    return {
        found.tokens.text[a:b]: document[start:end]
        for (a, b), (start, end) in zip(found.tokens.offsets, found.source_offsets, strict=True)
        if found.tokens.text[a:b] != document[start:end]
    }


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown(line_end):
    document = MARKDOWN.replace("\n", line_end)
    assert words(split([document], "markdown")) == [
        "Bees·&·wasps",
        "2·.·Keep·a·hive",
        "Read·the·guide·first·.",
        "Run·hive add -n 2. Go·now·,·*·gently·*·.",
        "See·https://b.example/x%20y·.",
        "1",
        "buy·frames",
        "wax·from·the·shop --all·'s·shelf",
        "Month",
        "Month",
        "May·|·June",
        "a  b",
        "so",
        "Honey·éclair",
    ]
    assert rewritten(document, "markdown") == {
        "&": "&amp;",
        "*": "\\*",
        "shop --all": f"shop{line_end}   >   --all",
        "éclair": "&eacute;clair",
    }


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_html(line_end):
    document = HTML.replace("\n", line_end)
    assert words(split([document], "html")) == [
        "Bees·&·wasps",
        "Keep·a·hive",
        "Read·the·guide·first·.",
        "Run·hive add -n 2. Go·now·<·gently·>·.",
        "café·wax",
        "uncapped·étude·,·AT&T",
        *["May", "June", "one", "two"],
    ]
    assert rewritten(document, "html") == {
        "&": "&amp;",
        "hive add -n 2. Go": f"hive <b>add</b>{line_end}  -n 2. Go",
        "<": "&lt;",
        ">": "&gt;",
        "café": "caf&#233;",
        "uncapped": "un<b>capped",
        "étude": "&eacutetude",
    }


def test_a_word_is_not_placed_in_a_target_or_a_marker():
    found = split(["1. 1\n2. [to](to) to"], "markdown")
    assert found.source_offsets.tolist() == [[3, 4], [9, 11], [17, 19]]


PARTS = [
    *["a", "Bb", "1", "é", "The ", ". ", "&amp;", "&#0;", "&no", "&#", "\\|", "\0", "\xa0", "\t"],
    *["\n", "\n", "\n\n", "\r", " ", " ", "  \n", "- ", "> ", "# ", "1. ", "|a|b|\n|-|-|\n", "=="],
    *["**", "~~", "~~~", "[a](b)", "![", "](", "[^1]", "<b>", "<code>", "</code>", "<pre>", "<p>"],
    *["<br>", "<a@b.c>", "<!--", "-->", "<![", "<script>", "</script>", "</", *"*_`[]()<>|\\"],
    *[
        "$",
        "$$",
        "\\(",
        "\\)",
        "!!! note",
        "\n    ",
        ":::",
        "```{tip}",
        "```",
        "[^1]: ",
        '"',
        "</>",
    ],
    *["<table>", "<td>", "<s>", "</s>", "<title>", "<svg>", "<i hidden>", "<plaintext>", "<math>"],
]


def random_documents(count):
    choose = random.Random(1)
    return ["".join(choose.choices(PARTS, k=choose.randint(0, 16))) for _ in range(count)]


@pytest.mark.parametrize("markup", ["markdown", "html"])
def test_tokens_lie_in_order_over_their_own_letters(markup, count=1500):
    for document in random_documents(count):
        found, done = split([document], markup), 0
        for (a, b), (start, end) in zip(found.tokens.offsets, found.source_offsets, strict=True):
            assert done <= start < end <= len(document), document
            written = iter(document[start:end] + html.unescape(document[start:end]))
            assert all(x in written for x in re.findall(r"\w", found.tokens.text[a:b])), document
            done = end


@pytest.mark.parametrize("markup", [None, "markdown", "html"])
def test_documents_do_not_affect_each_other(markup):
    documents = [*random_documents(300), "Ask Dr.", "Lee (now", "or) \r", "", "1. a 2", "3. b"]
    together, alone = split(documents, markup), []
    for owner, document in enumerate(documents):
        found = split([document], markup)
        alone += [(owner, *each) for each in zip(found.bases, words(found), strict=True)]
    assert list(zip(together.owners, together.bases, words(together), strict=True)) == alone
    assert words(split([], markup)) == []


def test_batches_of_one_document():
    whole = split([MARKDOWN], "markdown")
    batches = [x for x, _ in split_in_parts(without_markup(MARKDOWN, "markdown"), ENGLISH, 40)]
    assert len(batches) > 3
    assert [sentence for batch in batches for sentence in words(batch)] == words(whole)
    assert [x for b in batches for x in b.source_offsets.tolist()] == whole.source_offsets.tolist()
    assert list(split_in_parts(without_markup("<p> </p>", "html"), ENGLISH, 40)) == []


def test_refusals():
    with pytest.raises(InputError, match="not 'rst'"):
        split(["a"], "rst")
    with pytest.raises(InputError, match="line 3 of the Markdown is nested"):
        split(["a\n\n" + ">" * 200 + " lost"], "markdown")
    assert words(split(["- " * 49 + "kept"], "markdown")) == ["kept"]


@pytest.mark.parametrize(
    ("markup", "document", "wanted"),
    [
        (
            "html",
            "Shut in 1921.<sup>4</sup> Four<sup><a>12</a></sup> mills had 10<sup>3</sup> m<sup>2",
            ["Shut·in·1921·.·4", "Four·12·mills·had·10·3·m2"],
        ),
        ("html", "<ruby>雨<rp>(<rt>ame<rp>)</ruby> fell <video>No player</video>", ["雨·fell"]),
        ("html", "Run <code>a\x1bb</code>", ["Run·a\ufffdb"]),
        ("markdown", "\ufeff# Bees\nThey hum", ["Bees", "They·hum"]),
        ("markdown", '+++\ntitle = "Bees"\n+++\nThey hum', ["They·hum"]),
        ("markdown", "---\n# draft\ntitle: Bees\n---\nThey hum", ["They·hum"]),
        ("markdown", "So:\n$$\nx=1\n$$\nAnd:\n  \\[ y_1 \\]\n\n\\[\nz\n\\]", ["So·:", "And·:"]),
        ("markdown", "See \\[1\\] for $$ or $$", ["See·[·1·]·for·$$·or·$$"]),
    ],
)
def test_what_a_reader_sees(markup, document, wanted):
    assert words(split([document], markup)) == wanted


def seen(document, markup):
    return " / ".join(words(split([document], markup))).replace("·", " ")


@pytest.mark.parametrize(
    "middle",
    [
        "<span hidden>x</span>",
        "<div style='color: red; DISPLAY : None !important'>x<div>x</div>x</div>",
        "<b style='visibility:hidden'>x<b>x</b>x</b>",
        "<span class='a sr-only'>x</span>",
        "<del>x</del><s>x</s><strike>x</strike>",
        "<span style='text-decoration: underline line-through'>x</span>",
        "<template><p>x</template><datalist><option>x</datalist>",
        "<script src='a.js'/>",
    ],
)
@pytest.mark.parametrize("markup", ["html", "markdown"])
def test_hidden_and_deleted_text_is_left_out(markup, middle):
    assert seen(f"Owls {middle}<ins>hoot</ins>.", markup) == "Owls hoot ."


@pytest.mark.parametrize(
    ("css", "wanted"),
    [
        ("<!-- /* keys */ .b, p.a { display: none } -->", "two"),
        ("#c { text-decoration: line-through }", "two"),
        ("div.a, .z .a { display: none } @media print { .a { display: none } }", "one / two"),
        (".a { display: none } @media (min-width: 9em) { .a { display: block } }", "one / two"),
    ],
)
def test_a_page_s_own_style_sheet(css, wanted):
    assert seen(f"<p class=a id=c>one<p>two<style>{css}</style>", "html") == wanted


@pytest.mark.parametrize(
    ("document", "wanted"),
    [
        ("<section><pre>x</section>Owls hoot", "Owls hoot"),
        ("<ul><li hidden>x<li>Owls<li><video>x</ul>hoot", "Owls / hoot"),
        ("<p hidden>x<p>Owls <svg><text>x<p>hoot", "Owls / hoot"),
        ("<table><tr><td><span hidden>x<td>Owls</td>hoot<td>now", "Owls / hoot / now"),
        ("<p><s>x<p>Owls hoot", "Owls hoot"),
        ("<s><p>x<p>x</s>Owls<p>hoot", "Owls / hoot"),
        ("<p><code>a<p>Owls hoot. Bats</i> fly", "a / Owls hoot . / Bats fly"),
        ("<tr><td>Owls</td><td>hoot</td></tr>", "Owls / hoot"),
        ("<body hidden><p hidden=until-found aria-hidden=true>1 < 2</>3 > 0", "1 < 23 > 0"),
        ("<dialog>x</dialog><dialog open>Owls</dialog><details>hoot", "Owls / hoot"),
        ("<font><div>" * 600 + "Owls <script>x</script>hoot", "Owls hoot"),
    ],
)
def test_elements_end_where_a_browser_ends_them(document, wanted):
    assert seen(document, "html") == wanted


def test_html_in_markdown_hides_blocks_but_a_stray_tag_does_not():
    assert seen("<div hidden>\n\nx\n\n</div>\n\nOwls", "markdown") == "Owls"
    for tag in ("script", "template", "s", "svg", "title", "select", "table", "plaintext"):
        assert seen(f"Use <{tag}>\n\nOwls hoot", "markdown") == "Use / Owls hoot"


@pytest.mark.parametrize(
    ("markup", "written", "token"),
    [
        ("markdown", r"$a_i * b_j \le 1$", r"$a_i * b_j \le 1$"),
        ("markdown", "$$ a^2. B $$", "$$ a^2. B $$"),
        ("markdown", "\\(a_1 +\nb\\)", r"\(a_1 + b\)"),
        ("markdown", r"\(n\)", r"\(n\)"),
        ("html", "\\(a &lt;\n b\\)", r"\(a < b\)"),
        ("html", "<span class='math inline'><em>a</em> + 1</span>", "a + 1"),
        ("html", "<span class=katex><math>a=1</math><span aria-hidden=true>a</span></span>", "a=1"),
        ("html", "<span class=mwe-math-element><span hidden><math>a=1</span><img></span>", "a=1"),
    ],
)
def test_an_inline_formula_is_one_token(markup, written, token):
    assert words(split([f"If {written} holds, go."], markup)) == [f"If·{token}·holds·,·go·."]


@pytest.mark.parametrize(
    ("document", "wanted"),
    [
        ("From $5 to $10, or $2-$3 \\(with tax\\)", "From·$·5·to·$·10·,·or·$·2·-·$·3·(·with·tax·)"),
        ("$$a$$ beats $$b$$", "$$a$$·beats·$$b$$"),
        ("$$\na\n=\n- b\n$$\n\n\\begin{align}\na\n\\end{align}\n\nSo", "So"),
        ("!!! Mind the step", "!!!·Mind·the·step"),
    ],
)
def test_what_only_looks_like_a_formula_or_a_call_out(document, wanted):
    assert "·".join(words(split([document], "markdown"))) == wanted


@pytest.mark.parametrize(
    "call_out",
    [
        '!!! danger inline end "Care"\n    Oil it.\n\n\n    Wait.',
        '???+ custom "Care"\n\n\tOil it.\n\n\t!!! note\n\n\t\tWait.',
        "!!! Note Care\nOil it.\n\nWait.",
        '=== "Care"\n\n    Oil it.\n\n        code\n\n    Wait.',
        ":::tip[Care]\nOil it.\n\nWait.\n:::",
        "::: {.callout-note}\n## Care\nOil it. Wait.\n:::",
        "/// warning | Care\nOil it. Wait.\n///",
        "````{admonition} Care\nOil it.\n```\ncode\n```\nWait.\n````",
        "> [!tip]- Care\n>\n> Oil it. Wait.",
        '{% hint style="info" %}\nCare\n\nOil it. Wait.\n{% endhint %}',
        "[^a]: Care\n\n    Oil it. Wait.",
    ],
)
def test_a_call_out_gives_its_title_and_prose(call_out):
    wanted = "Start . / Care / Oil it . / Wait . / End ."
    assert seen(f"Start.\n{call_out}\n\nEnd.", "markdown") == wanted


@pytest.mark.parametrize(
    ("limit", "document", "message"),
    [
        ("html.MAX_PARTS", "<div>" + "<b>a" * 9, "tags and runs"),
        ("markdown.MAX_LINES", "\r" * 10, "lines"),
        ("markdown.MAX_BLOCKS", "a|b|c\n-|-|-\n" + "x\n" * 3, "paragraphs and cells"),
        ("markdown.MAX_INLINES", "*a* " * 4, "marks"),
    ],
)
def test_limits(monkeypatch, limit, document, message):
    assert seen(document + "z", "markdown").endswith("z")
    monkeypatch.setattr(f"fastrnn.io.markup.{limit}", 9)
    with pytest.raises(InputError, match=f"over 9 {message}"):
        seen(document, "markdown")


def test_text_is_never_shown_or_lost_for_lying_too_deep():
    with pytest.raises(InputError, match="over 500 deep"):
        seen("<div>" * 600 + "<span hidden>x</span>", "html")
    for document in ("[^a]: " * 101 + "x", "```{note}\n" * 101 + "x"):
        with pytest.raises(InputError, match="nested"):
            seen(document, "markdown")
