"""Reading and writing CoNLL-U, with the `conllu` package as the judge of what is written."""

import re
import unicodedata
from dataclasses import replace

import conllu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrnn import InputError
from fastrnn.base.escaping import printable
from fastrnn.forest.forest import Forest
from fastrnn.forest.lemmas import apply_rule
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.conllu import ConlluWriter
from fastrnn.text.request import from_words

FULL = """\
# newdoc id = harbour
# text = Ann can't row, nor Bo.
1	Ann	Ann	PROPN	NNP	Number=Sing	4	nsubj	4:nsubj	_
2-3	can't	_	_	_	_	_	_	_	_
2	ca	can	AUX	MD	_	4	aux	_	_
3	n't	not	PART	RB	_	4	advmod	_	_
4	row	row	VERB	VB	_	0	root	_	Gloss=x|SpaceAfter=No
5	,	,	PUNCT	,	_	7	punct	_	_
6	nor	nor	CCONJ	CC	_	7	cc	_	_
6.1	rows	row	VERB	VBZ	_	_	_	4:conj	_
7	Bo	Bo	PROPN	NNP	_	4	conj	_	SpaceAfter=No
8	.	.	PUNCT	.	_	4	punct	_	_

0.1	is	be	AUX	VBZ	_	_	_	0:root	_
1	#	#	SYM	NN	_	2	nmod:desc	_	_
2	10 000	_	NUM	_	_	0	root	_	_

"""
WRITTEN = """\
# newdoc id = a_1
# newpar
# sent_id = a_1-0
# text = Ann can't row, nor Bo.
1	Ann	Ann	PROPN	NNP	Number=Sing	4	nsubj	_	_
2-3	can't	_	_	_	_	_	_	_	_
2	ca	can	AUX	MD	_	4	aux	_	_
3	n't	not	PART	RB	_	4	advmod	_	_
4	row	row	VERB	VB	_	0	root	_	SpaceAfter=No
5	,	,	PUNCT	,	_	7	punct	_	_
6	nor	nor	CCONJ	CC	_	7	cc	_	_
7	Bo	Bo	PROPN	NNP	_	4	conj	_	SpaceAfter=No
8	.	.	PUNCT	.	_	4	punct	_	_

# sent_id = a_1-1
# text = # 10000
1	#	#	SYM	NN	_	2	nmod:desc	_	_
2	10000	_	NUM	_	_	0	root	_	_

"""


def batch_of(forest, ids, bounds, **fields):
    return ParsedBatch(forest=forest, ids=ids, bounds=np.array(bounds, np.int32), **fields)


def written(*batches):
    writer = ConlluWriter()
    return b"".join(x for batch in batches for x in writer.place(writer.render(batch))).decode()


def document(forest, name="a"):
    return written(batch_of(forest, [name], [0, len(forest)]))


def read(tmp_path, text, **options):
    (tmp_path / "x.conllu").write_bytes(text.encode())
    return list(read_conllu([tmp_path], **options))


@pytest.mark.parametrize(
    "text",
    [
        FULL,
        WRITTEN,
        FULL.rstrip(),
        FULL.replace("\n", "\r\n"),
        FULL.replace("\n", " \n"),
        FULL.replace("\n\n", "\n\t\t\n\n# only a comment\n\n"),
        "\ufeff" + FULL.replace("\n\n", "\n\n\ufeff"),
    ],
)
def test_a_file_is_read_and_written_however_it_was_saved(tmp_path, text):
    [sentences] = read(tmp_path, text)
    assert document(sentences.forest, "a 1") == WRITTEN


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("1\tAnn\tAnn", "1 Ann Ann", "line 3: CoNLL-U has 10 fields .* has 8"),
        ("1\tAnn\tAnn", "(TOP (NN Ann))", "line 3: this is a bracketed tree"),
        ("1\tAnn\tAnn", "1\tAnn\t", "line 3: LEMMA is empty"),
        ("5\t,", "6\t,", "line 8: ID is '6' where word 5 is expected"),
        ("2-3", "3-4", "line 4: ID is '3-4'"),
        ("2-3", "2-9", "line 4: the multiword token runs past"),
        ("6.1", "5.1", "line 10: ID is '5.1'"),
        ("4\taux", "_\taux", "line 5: HEAD is '_'"),
        ("4\taux", "-1\taux", "line 5: HEAD is '-1'"),
        ("4\taux", "9\taux", "line 5: HEAD is 9, but the sentence has 8"),
        ("4\taux", "2\taux", "line 5: the heads of word 2 lead back"),
        ("4\taux", "4\t_", "line 5: the word has no relation"),
        ("4\taux", "4\taux ", "line 5: UPOS, FEATS or DEPREL has white space"),
        ("4\tconj", "0\tconj", "line 11: a second word has HEAD 0"),
        ("0\troot\t_\tG", "7\troot\t_\tG", "line 7: the heads of word 4 lead back"),
        ("5\t,", "# text = ,\n5\t,", "line 8: a comment inside a sentence"),
    ],
)
def test_a_fault_is_refused_by_file_and_line_or_skipped(tmp_path, right, wrong, message):
    text, skipped = FULL.replace(right, wrong), []
    with pytest.raises(InputError, match=rf"x\.conllu, {message}"):
        read(tmp_path, text)
    [sentences] = read(tmp_path, text, on_malformed=skipped.append)
    assert (len(skipped), sentences.forest.text) == (1, "# 10 000 ")


def chained(sentences, tag="X"):
    """A forest in which each word heads the next."""
    text, offsets, bounds, ranges = from_words(sentences)
    lengths, zeros = np.diff(bounds), np.zeros(len(offsets), np.int32)
    return Forest(
        names=[tag],
        text=text,
        token_bounds=bounds,
        phrase_bounds=np.arange(len(bounds), dtype=np.int32),
        ranges=ranges,
        offsets=offsets,
        tags=zeros,
        labels=0 * lengths,
        starts=0 * lengths,
        ends=lengths,
        parents=0 * lengths - 1,
        heads=np.array([word - 1 for size in lengths for word in range(size)], np.int32),
        relations=zeros,
        universal_tags=zeros,
    )


ANY_TEXT = st.text(
    st.sampled_from(" \t\n\r\x1c\x85\u2028\ud800#=_é𝄞") | st.characters(), min_size=1
)


def as_written(word):
    clean = printable(re.sub("[\ud800-\udfff]", "\ufffd", "".join(word.split())))
    return unicodedata.normalize("NFC", clean) or "_"


@given(st.lists(st.lists(ANY_TEXT, max_size=12), max_size=4), ANY_TEXT, ANY_TEXT)
def test_any_words_tags_and_ids_are_written_readably(sentences, tag, name):
    text = document(chained(sentences, tag), name)
    assert text.splitlines() == text.split("\n")[:-1]
    assert unicodedata.is_normalized("NFC", text)
    for words, found in zip(filter(None, sentences), conllu.parse(text), strict=True):
        assert [token["head"] for token in found] == list(range(len(words)))
        assert [token["form"] for token in found] == list(map(as_written, words))
        assert found.metadata["text"] == " ".join(map(as_written, words))


@given(
    st.text(st.sampled_from("aZ@[’İΣÉ\u2126𐐀 "), min_size=1, max_size=5),
    st.from_regex(r"[kl]:[0-3]:(y|é:)?|=(be|=)", fullmatch=True),
)
def test_the_written_lemma_is_that_of_the_rule(word, rule):
    forest = replace(chained([[word]]), names=["X", rule], lemma_rules=np.ones(1, np.int32))
    lemma = document(forest).splitlines()[-2].split("\t")[2]
    assert lemma == as_written(apply_rule(rule, word))


def test_every_sentence_has_its_own_id_and_every_document_starts_once():
    words = chained([["a"]] * 3)
    text = written(
        batch_of(words, ["x/y", "empty", "x/y", "x:y~2"], [0, 1, 1, 2, 3]),
        batch_of(chained([[]]), ["late"], [0, 1], serial=4, finished=False),
        batch_of(words, ["late", "x:y"], [0, 2, 3], serial=4, first=1),
    )
    assert re.findall("# sent_id = (.*)", text) == [
        *("x:y-0", "x:y~2-0", "x:y~2~2-0", "late-1", "late-2", "x:y~3-0")
    ]
    assert re.findall("# newdoc id = (.*)", text) == ["x/y", "x/y", "x:y~2", "late", "x:y"]


@pytest.mark.parametrize(
    ("language", "words", "tokens"),
    [
        ("english", "I|’d|'ve can|not James|'", ["I’d've", "cannot", "James'"]),
        ("english", "5|km 6|' x|'/PUNCT '/PUNCT|y", []),
        ("generic", "I|'d", []),
    ],
)
def test_an_english_clitic_joins_its_word(tmp_path, language, words, tokens):
    lines = [
        f"{form}\t_\t{tag or 'X'}\t_\t_\t{{}}\tdep\t_\t{'SpaceAfter=No' if gap == '|' else '_'}"
        for form, tag, gap in re.findall(r"([^ |/]+)/?([A-Z]*)([ |]?)", words)
    ]
    text = "".join(f"{i + 1}\t{line.format(i)}\n" for i, line in enumerate(lines))
    forest = replace(read(tmp_path, text)[0].forest, language=language)
    assert re.findall(r"\n\d+-\d+\t(\S+)", document(forest)) == tokens


@pytest.mark.parametrize(("bounds", "misc"), [([0, 2, 2], "SpaceAfter=No"), ([0, 1, 2], "_")])
def test_a_sentence_has_no_space_after_it_only_within_a_document(bounds, misc):
    offsets = np.array([[0, 2], [2, 4]], np.int32)
    touching = {
        "text": "雨。雪。",
        "offsets": offsets,
        "ranges": offsets,
        "bases": np.array([0, 2]),
    }
    text = written(batch_of(replace(chained([["a"], ["b"]]), **touching), "ab", bounds))
    assert re.findall(r"(?m)^1\t.*\t(.*)", text) == [misc, "_"]
