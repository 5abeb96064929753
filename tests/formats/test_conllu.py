"""Reading and writing CoNLL-U, with the `conllu` package as the judge of what is written."""

from dataclasses import replace

import conllu
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrnn import InputError
from fastrnn.base.escaping import printable
from fastrnn.forest.forest import Forest
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.io.conllu.writer import to_conllu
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
# sent_id = a_1
# text = Ann can't row, nor Bo.
1	Ann	_	PROPN	NNP	_	4	nsubj	_	_
2	ca	_	AUX	MD	_	4	aux	_	SpaceAfter=No
3	n't	_	PART	RB	_	4	advmod	_	_
4	row	_	VERB	VB	_	0	root	_	SpaceAfter=No
5	,	_	PUNCT	,	_	7	punct	_	_
6	nor	_	CCONJ	CC	_	7	cc	_	_
7	Bo	_	PROPN	NNP	_	4	conj	_	SpaceAfter=No
8	.	_	PUNCT	.	_	4	punct	_	_

# sent_id = b
# text = # 10 000
1	#	_	SYM	NN	_	2	nmod:desc	_	_
2	10 000	_	NUM	_	_	0	root	_	_

"""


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
def test_only_words_are_read_however_the_file_was_saved(tmp_path, text):
    [sentences] = read(tmp_path, text)
    assert to_conllu(sentences.forest, ["a 1", "b"]).decode() == WRITTEN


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
        ("4\taux", "4\taux ", "line 5: UPOS or DEPREL has white space"),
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


@given(st.lists(st.lists(ANY_TEXT, max_size=12), max_size=4), ANY_TEXT, ANY_TEXT)
def test_any_words_tags_and_ids_are_written_readably(sentences, tag, name):
    text = to_conllu(chained(sentences, tag), [name] * len(sentences)).decode()
    assert text.splitlines() == text.split("\n")[:-1]
    for words, found in zip(filter(None, sentences), conllu.parse(text), strict=True):
        assert [token["head"] for token in found] == list(range(len(words)))
        assert found.metadata["text"] == " ".join(token["form"] for token in found)
        for word, token in zip(words, found, strict=True):
            for letter, written in zip(word, token["form"], strict=True):
                lone = 0xD800 <= ord(letter) < 0xE000
                assert written in (
                    " _" if letter.isspace() else "\ufffd" if lone else printable(letter)
                )


@pytest.mark.parametrize(("bases", "misc"), [([0, 2], "SpaceAfter=No"), ([0, 0], "_")])
def test_a_sentence_has_no_space_after_it_only_within_a_document(bases, misc):
    offsets = np.array([[0, 2], [2, 4]], np.int32)
    touching = {"text": "雨。雪。", "offsets": offsets, "ranges": offsets, "bases": np.array(bases)}
    lines = to_conllu(replace(chained([["a"], ["b"]]), **touching), "12").decode().split("\n")
    assert [lines[2].split("\t")[9], lines[6].split("\t")[9]] == [misc, "_"]
