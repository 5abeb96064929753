"""The generic language, and the choice between it and English."""

import random
import re
import textwrap
import tracemalloc
from collections import Counter
from itertools import pairwise, repeat

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import unicode_twin

from fastrnn import InputError
from fastrnn.languages import guess_language, language_named
from fastrnn.languages.generic import sentences
from fastrnn.text.tokenizer import _TERMINAL_CODE, Class, skeleton

GENERIC = language_named("generic")


def words(tokens):
    every = [tokens.text[start:end] for start, end in tokens.offsets]
    return [every[first:last] for first, last in pairwise(tokens.bounds)]


def split(chunks):
    """The offsets in the document of each sentence's tokens."""
    return [
        (tokens.offsets[first:last] + offset).tolist()
        for tokens, offset in GENERIC.split_sentences(chunks)
        for first, last in pairwise(tokens.bounds)
    ]


@pytest.mark.parametrize(
    "marked",
    [
        "Anak|-|anak itu membayar Rp1.250,50 pada hari Jum'at|, pukul 10.30|.",
        "We don't|, cannot and gonna run 10km|, Dr|. Lee|!|?",
        "彼|は|コーヒー|を|2|杯|飲|ん|だ|。",
        "צה\"ל ג' „|Straße|“ किताब पढ़ो|। می\u200cروم",
        "👩🏽‍🚀|🇳🇿|🇫🇷|🇩|!|4️⃣ e\u0301te\u0301 a_b",
    ],
)
def test_words(marked):
    tokens = GENERIC.tokenize_strings([marked.replace("|", "")])
    assert words(tokens) == [marked.replace("|", " ").split()]


def test_words_agree_with_the_regex_library():
    pytest.importorskip("regex", "2026.11.18")  # Earlier ones break wrongly after a combining mark.
    parts = [*"ab7.,:; '\"_-א語カ’", "b\u0301", "3\u0301", "🇳🇿", "👩\u200d🚀"]
    choose = random.Random(1)
    cases = ["".join(choose.choices(parts, k=choose.randint(0, 8))) for _ in range(2000)]
    found = words(GENERIC.tokenize_strings(cases))
    assert found == [unicode_twin.tokenize(case) for case in cases]


def test_rules_stay_within_their_range():
    ranges = np.array([[0, 2], [2, 2], [2, 5]], np.int32)
    assert words(GENERIC.tokenize("a.bcd", ranges)) == [["a", "."], [], ["bcd"]]
    with pytest.raises(ValueError, match="range"):
        GENERIC.tokenize("abc", ranges)


def test_marked_code_is_one_token_and_ends_no_sentence():
    text = "Ketik a. B(c)! lalu tunggu. Selesai"
    marked = bytearray(skeleton(text))
    marked[6:14] = [Class.CODE] * 8
    tokens, _ = GENERIC.split_whole(text, bytes(marked))
    assert words(tokens) == [["Ketik", "a. B(c)!", "lalu", "tunggu", "."], ["Selesai"]]


PROSE = 'Harga naik 2.5 persen, dll. dan upah turun.| "Mengapa?"| Tidak ada yang tahu di U.S.A!'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", " \n"])
@pytest.mark.parametrize(
    "marked",
    [
        PROSE,
        textwrap.fill(PROSE, 36),
        "Kabar Pasar|\nHarga beras naik lagi pada hari Senin di\nJakarta|\n \nTamat",
        "雨だ。|「寒い！？」|（本当に。）|帰ろう",
        "वह आया।| هل أنت هنا؟| Да...| Нет!, сказал он.",
        "long " * 40 + "line|\nnext one",
    ],
)
def test_sentences(marked, line_end):
    marked = marked.replace("\n", line_end)
    document = marked.replace("|", "")
    found = split([document])
    assert [document[each[0][0] : each[-1][1]] for each in found] == [
        sentence.strip() for sentence in marked.split("|")
    ]
    assert split(list(document)) == found


PARTS = st.sampled_from(["ab", "Cd", "\x1b[0m", "\x1b", *'. . ?")(,1🎈\n\r。語\u200d\u0301'])


@given(st.lists(st.lists(PARTS | st.characters()).map("".join)), st.sampled_from([7, 1000]))
def test_cuts_do_not_matter_and_nothing_is_lost(chunks, longest):
    document = "".join(chunks)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sentences, "LONGEST_SENTENCE", longest)
        found = split(chunks)
        assert found == split([document])
    kept = "".join(document[start:end] for tokens in found for start, end in tokens)
    assert [c for c in kept if c.isprintable()] == [
        c for c in _TERMINAL_CODE.sub("", document) if c.isprintable() and c != " "
    ]


@pytest.mark.parametrize("chunk", ["Judul\n\n", "Sudah selesai.\n"])
def test_finished_text_does_not_wait(chunk):
    chunks = iter([chunk, "unread"])
    assert next(GENERIC.split_sentences(chunks))[0].text == chunk.strip()
    assert list(chunks) == ["unread"]


@pytest.mark.parametrize("unit", ["kata ", "x", " "])
def test_memory_is_bounded_on_an_endless_line(unit):
    chunk = unit * (50_000 // len(unit))
    tracemalloc.start()
    batches = GENERIC.split_sentences(repeat(chunk, 60))
    seen = sum(int(np.diff(tokens.offsets).sum()) for tokens, _ in batches)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert seen == 60 * len(chunk.replace(" ", ""))
    assert peak < 6_000_000


def test_what_is_missing_is_refused():
    with pytest.raises(InputError, match="no English head rules"):
        GENERIC.head_rules()
    with pytest.raises(InputError, match="english and generic"):
        language_named("latin")


@pytest.mark.parametrize(
    ("tags", "labels", "wanted"),
    [
        ("DT NN VBZ . -NONE- -LRB-", "TOP S NP-SBJ-1 VP PP=2", "english"),
        ("DT NN VBZ .", "ROOT S NP VP NP DOSAGE", "english"),
        ("NNO VBI PPO SYM", "TOP S NP VP PP", "generic"),
        ("NN VV PU DT", "TOP IP NP VP", "generic"),
        ("DT NN VBZ .", "TOP SUBJECT PREDICATE CLAUSE", "generic"),
    ],
)
def test_guessing_the_language(tags, labels, wanted):
    assert guess_language(Counter(tags.split()), Counter(labels.split())) == wanted


@pytest.mark.parametrize(
    ("corpus", "wanted"), [("masc", "english"), ("icon", "generic"), ("keyaki", "generic")]
)
def test_guessing_the_language_of_real_treebanks(shared, corpus, wanted):
    trees = (shared / "data" / corpus / "dev.mrg").read_text(encoding="utf-8")
    tags, labels = (Counter(re.findall(rf"\(([^() ]*) (?={x})", trees)) for x in ("[^(]", r"\("))
    assert guess_language(tags, labels) == wanted


@pytest.mark.parametrize("text", ["", " \n\u200d"])
def test_a_text_with_nothing_visible_has_no_sentences(text):
    assert words(GENERIC.split_whole(text, skeleton(text))[0]) == []
    assert words(GENERIC.tokenize_strings([text])) == [[]]
