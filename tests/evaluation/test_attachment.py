"""UAS and LAS, and the F1 of function tags, on cases counted by hand."""

import pytest
from support.dependency_trees import conllu_text

from fastrnn import InputError, Tree
from fastrnn.evaluation.attachment import Attachment, score_attachment
from fastrnn.evaluation.function_tags import TagCounts, count_function_tags
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.tree import forest_of

GOLD = ["My/PRON/2/nmod:poss owl/NOUN/3/nsubj hoots/VERB/0/root ./PUNCT/3/punct", "Oh/INTJ/0/root"]


@pytest.fixture
def score(tmp_path):
    def read(sentences):
        (tmp_path / "x").write_text(conllu_text(*sentences))
        return next(read_conllu([tmp_path / "x"])).forest

    return lambda *predicted: score_attachment(read(GOLD), read(predicted))


def test_punctuation_counts_and_subtypes_do_not(score):
    assert score(*GOLD) == Attachment(2, 5, 100, 100, 100, 100, 100)
    wrong = "My/DET/2/nmod owl/NOUN/3/obj hoots/VERB/0/root ./PUNCT/2/punct"
    assert score(wrong, GOLD[1]) == Attachment(2, 5, 80, 60, 80, 100, 100)


def test_other_words_and_sentences_are_aligned_by_their_letters(score):
    # Of five words on each side, My, owl and Oh are shared, and only My has its head.
    found = "My/PRON/2/nmod owl/NOUN/3/nsubj hoot/VERB/0/root s./PUNCT/3/punct Oh/INTJ/3/root"
    assert score(found) == Attachment(2, 5, 20, 20, 60, 60, 60)


@pytest.mark.parametrize(("last", "shown"), [(["Ah/INTJ/0/root"], "'Ah'"), ([], "''")])
def test_another_text_is_refused(score, last, shown):
    with pytest.raises(InputError, match=f"sentence 2: the texts differ: 'Oh' against {shown}"):
        score(GOLD[0], *last)


def test_function_tags_count_only_on_phrases_that_are_otherwise_right():
    gold = [
        "(TOP (S (NP-SBJ-1 (N a)) (VP (V b) (PP-LOC-PRD (P c) (N d)) (NP-TMP (N e) (N f)))))",
        "(TOP (NP-HLN (NP (N g))))",
    ]
    found = [
        "(TOP (S-IMP (NP-SBJ (N a)) (VP (V b) (PP-LOC (P c) (N d)) (NP-TMP (N e)) (N f))))",
        "(TOP (NP-TTL (NP (NP-HLN (N g)))))",
    ]
    forests = (forest_of(map(Tree.from_string, side)) for side in (gold, found))
    total, each = count_function_tags(*forests)
    assert (total, total.f1) == (TagCounts(4, 4, 2), 50)
    assert {tag: counts.f1 for tag, counts in each.items()} == {
        **dict.fromkeys(["SBJ", "LOC"], 100),
        **dict.fromkeys(["PRD", "HLN", "IMP", "TTL"], 0),
    }
