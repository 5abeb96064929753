import random
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tokenizer_twin

from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.text._lines import line_ranges
from fastrnn.text.spelling import plain_form
from fastrnn.text.tokenizer import UntaggedError, split_spaces, split_tagged

# A bar stands for a boundary between tokens that has no space in the text.
EXAMPLES = [
    "We ca|n't|, wo|n't and could|n't|'ve|; I|'m sure he|'d say it|'s Jo|'s|.",
    "You can|not be gon|na say you did|nt|!",
    "'T|is the summer of '69|, and we|'re walkin' with 'em|.",
    "The dogs|' bowls|, O'Hara|'s rock 'n' roll and five o'clock",
    "They call it '|dolphin|' or '|s|'|.",
    '"|Go|,|" she said|, "|now|.|"',
    "`` I do n't know , '' said Mr. Lee of Acme Inc. .",
    "A sun|-|dried|, non-toxic e-book|--|see panels E|-|H and the X-ray|.",
    "Dr. J. R. Ames|, Ph.D.|, left the U.S. at 9 a.m. for No. 4|.",
    "She said no|. It hailed|. We went in|.",
    "Pens|, ink|, etc|.",
    "(|Bring pens|, ink|, etc|.|)",
    "Made in Salem|, Ore.|, since the war|.|2",
    "$|1,250.75 or US$|3 is 12|% of .5|, at 10:45 on 2031-04-09|, not 1|:|200|.",
    "Add 1 1/2 cups and|/|or items 7|,|8 from AT&T",
    "See (|https://a.example/x_(y)?q=1&r=2|)|, my-site.co.uk or www.b.example/c|.",
    "Ask <|first.last+tag@mail-1.example.org|> or @jo about #tea|.",
    "Fine :-) sad :( odd ;P love <3 ta|:)",
    "The key|(|s|) [|1|] {|x|} follow|:|(|a|)",
    "-LRB- a -RRB- -LSB-|b|-RSB- -LCB- -RCB- :--RRB-",
    "Wait|...|what|?! C++ and Ca2+ *** &amp;",
    "At 37|°C|—|or so|…|“|warm|”|, it|’s «|fine|»",
    "👩🏽‍🚀|👨‍👩‍👧|🇳🇿|🇫🇷|❤️|hi|🎈 4️⃣",
    "It took 2.5|kg and 1,200|ml by 7:45|pm|, on the 3rd try in the 1980s",
    "Copy /srv/maps/a-1.png|, ~/notes and C:\\Temp\\b.txt to (|lib/core/io.c|) or ../up/|.",
    "Put a 12|V or 60|W lamp in $HOME/bin/x or %TEMP%\\a.txt for $|5|/|day",
    "In 1921|.|¹² the mill|³ had 10|⁶ km² and ¹⁴C",
    "Neither mg|/|kg|/|day nor he|/|she is a path",
    "I|`m sure it is|n`t in `|this|`|s list",
    "soft\xadware and می\u200cروم stay whole",
]
ANY_TEXT = st.text(
    st.one_of(st.characters(), st.sampled_from("an't. -:)\u200d\u0301\ufeff\ud800🇳🎈\n"))
)


def sentences(tokens):
    words = [tokens.text[start:end] for start, end in tokens.offsets]
    return [words[first:last] for first, last in pairwise(tokens.bounds)]


def whole(text):
    return np.array([[0, len(text)]], np.int32)


def words(text, split=tokenize):
    return sentences(split(text, whole(text)))[0]


@pytest.mark.parametrize(
    "spell",
    [
        str,
        str.upper,
        str.lower,
        lambda text: text.replace("'", "’").replace('"', "”"),
        lambda text: text.replace("-", "\u2011"),
        lambda text: text.replace("e", "e\u0301").replace("J", "J\u0302"),
    ],
)
def test_examples_in_any_spelling(spell):
    for example in EXAMPLES:
        if "\u2011" in spell(example) and "-LRB-" in example:
            continue
        assert words(spell(example.replace("|", ""))) == spell(example).replace("|", " ").split()


@pytest.mark.parametrize(
    "example",
    [
        "Commod. Vane and Lcdr. Oke met the mgr. on Tuesday|. Vane left|.",
        "It rained|.|The tent leaked|, said config.Loader",
        "I|m sure you|re late|, that|s why they|ve gone and we ca|nt or wo|nt go",
        "Well|, its ill wind lets the IM shed its shell",
        "We swam in the lake|.|the water was cold|, says user.name in notes.txt",
        "Mhm|. Water ran 5 mm. deep|. Hmph|. So it did",
        "We ran 400|m with 5G in Figure 2H",
    ],
)
def test_examples_whose_capitals_matter(example):
    assert words(example.replace("|", "")) == example.replace("|", " ").split()


@pytest.mark.parametrize("mark", ["’ ", " '", " ' ", "´ "])
@pytest.mark.parametrize("usual", ["do n't", "CA N'T", "I 'm", "they 'll", "we 're", "Ana 's"])
def test_a_contraction_with_a_space_beside_its_apostrophe(usual, mark):
    typed = usual.replace(" ", "").replace("'", mark)
    assert [plain_form(word) for word in words(f"So {typed} go")] == ["So", *usual.split(), "go"]


@pytest.mark.parametrize(
    "example", ["the students|' t test", "the ' s ' sound", "a '|cat|' s", "the dogs|' d rings"]
)
def test_other_apostrophes_beside_spaces_stand_alone(example):
    assert words(example.replace("|", "")) == example.replace("|", " ").split()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n  "])
def test_a_word_broken_at_a_line_end(line_end):
    for left, right in [("diffi-", "cult"), ("in-", "side"), ("har\xad", "bour"), ("zy‐", "gote")]:
        [word] = words(left + line_end + right)
        assert plain_form(word) == left[:-1] + right
    for left, right in [("stone", "built"), ("pre", "and"), ("Anglo", "Irish"), ("20", "odd")]:
        assert words(f"{left}-{line_end}{right}") == [left, "-", right]
    assert words(f"diffi-{line_end * 2}cult") == ["diffi", "-", "cult"]
    assert words(f"diffi-{line_end}cult", split_spaces) == ["diffi-", "cult"]


@pytest.mark.parametrize("example", EXAMPLES[:3] + EXAMPLES[5:10])
def test_tokenized_text_is_unchanged(example):
    tokens = example.replace("|", " ")
    assert words(tokens) == tokens.split()


@pytest.mark.parametrize("split", [tokenize, split_spaces])
@pytest.mark.parametrize("space", "\t\n\r\0\x1b\x7f\x85\xa0\u200b\u200e\u2028\u202f\u3000\ufeff")
def test_separators(split, space):
    stays = split is split_spaces and space in "\u200b\u200e\ufeff"
    wanted = [f"one{space}two"] if stays else ["one", "two"]
    assert words(f"{space}one{space}two \u200d {space}", split) == wanted


def test_lines_keep_their_places():
    text = "Ré 🎈.\n\n \nB c\n"
    tokens = tokenize(text, line_ranges(text))
    assert tokens.ranges.tolist() == [[0, 5], [6, 6], [7, 8], [9, 12]]
    assert sentences(tokens) == [["Ré", "🎈", "."], [], [], ["B", "c"]]
    assert sentences(tokenize("", line_ranges(""))) == []


def test_rules_stay_within_their_range():
    tokens = tokenize("Dr. Who-LRB-", np.array([[0, 3], [4, 11]], np.int32))
    assert sentences(tokens) == [["Dr", "."], ["Who", "-", "LRB"]]


@pytest.mark.parametrize("ranges", [[[0, 4]], [[-1, 2]], [[2, 1]], [[0]]])
def test_ranges_are_checked(ranges):
    with pytest.raises(ValueError, match="range"):
        tokenize("abc", np.array(ranges, np.int32))


@pytest.mark.parametrize("split", [tokenize, split_spaces])
@given(text=ANY_TEXT)
def test_every_visible_character_is_in_one_token(split, text):
    covered, done = set(), 0
    for start, end in split(text, whole(text)).offsets:
        assert done <= start < end <= len(text)
        covered.update(range(start, end))
        done = end
    for index, character in enumerate(text):
        if character.isspace():
            assert index not in covered
        elif unicodedata.category(character) not in ("Cc", "Cf"):
            assert index in covered


@given(st.text("éñÅçöan't.-s ", max_size=30))
def test_decomposed_accents(text):
    decomposed = words(unicodedata.normalize("NFD", text))
    assert [unicodedata.normalize("NFC", word) for word in decomposed] == words(text)


def test_scanner_agrees_with_its_twin():
    parts = [
        *["a", "e", "t", "s", "d", "n't", "'S", "'ve", "No", "Mr", "U.S", "non", "in", "can"],
        *[
            "not",
            "1",
            "45",
            "000",
            ".com",
            "www.",
            "http://",
            "x-ray",
            "km",
            "H",
            "Lieut",
            ".The",
            ".the",
            "Im",
            "we ' re",
            "don' t",
            "\\",
            "~/",
        ],
        *".-'.-'   ,:;/@&+#$()\"`!<_^",
    ]
    choose = random.Random(1)
    cases = ["".join(choose.choices(parts, k=choose.randint(1, 9))) for _ in range(3000)]
    cases += [each.replace("|", "") for each in EXAMPLES if each.isascii() and "-LRB-" not in each]
    for case in cases:
        assert words(case) == tokenizer_twin.tokenize(case), case


@pytest.mark.parametrize(
    ("unit", "count"), [("G", 1), ("(", 1 << 18), ("a.", 2), ("b-", 1 << 18), ("b@", 1 << 18)]
)
def test_endless_runs(unit, count):
    text = unit * ((1 << 18) // len(unit))
    assert len(tokenize(text, whole(text)).offsets) == count


def test_threads_share_the_scanner():
    texts = [example.replace("|", "") * 50 for example in EXAMPLES]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(words, texts)) == [words(text) for text in texts]


def test_split_spaces_leaves_tokens_whole():
    assert words("can't  (stop).", split_spaces) == ["can't", "(stop)."]


def test_split_tagged():
    text = "\n  1/2/CD \t //SYM\n\nCafé/NN\n"
    tokens, tags = split_tagged(text, line_ranges(text))
    assert tokens.text == "\n1/2 /\n\nCafé\n"
    assert tokens.ranges.tolist() == [[0, 0], [1, 6], [7, 7], [8, 12]]
    assert sentences(tokens) == [[], ["1/2", "/"], [], ["Café"]]
    assert tags == ["CD", "SYM", "NN"]
    assert sentences(split_tagged("\n", line_ranges("\n"))[0]) == [[]]


@pytest.mark.parametrize("token", ["bare", "bare/", "/NN"])
def test_untagged_token_names_its_sentence(token):
    text = f"a/DT\n\n{token} b/NN\n"
    with pytest.raises(UntaggedError, match=f"'{token}' is not word/TAG") as caught:
        split_tagged(text, line_ranges(text))
    assert caught.value.sentence == 2
