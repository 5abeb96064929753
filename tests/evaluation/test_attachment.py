"""UAS and LAS, and the F1 of function tags, on small cases and against UD's own scorer."""

import random

import pytest
from support.dependency_trees import conllu_text
from udtools import udeval

from fastrnn import InputError, Tree
from fastrnn.evaluation.attachment import Attachment, Parses, score_attachment
from fastrnn.evaluation.function_tags import TagCounts, count_function_tags
from fastrnn.io.conllu.reader import read_for_scoring
from fastrnn.tree import forest_of

GOLD = ["My/PRON/2/nmod:poss owl/NOUN/3/nsubj hoots/VERB/0/root ./PUNCT/3/punct", "Oh/INTJ/0/root"]


def read(path, sentences):
    path.write_text(conllu_text(*sentences))
    batch, multiword_tokens = read_for_scoring(path)
    return Parses(batch.forest, multiword_tokens)


@pytest.fixture
def score(tmp_path):
    return lambda *found, gold=GOLD: score_attachment(
        read(tmp_path / "gold", gold), read(tmp_path / "found", found)
    )


def test_punctuation_counts_and_subtypes_do_not(score):
    assert score(*GOLD) == Attachment(2, 5, 100, 100, 100, 100, 100, 100, 100)
    wrong = "My/DET/2/nmod owl/NOUN/3/obj hoots/VERB/0/root ./PUNCT/2/punct"
    assert score(wrong, GOLD[1]) == Attachment(2, 5, 80, 60, 80, 100, 100, 100, 100)


def test_other_words_and_sentences_are_aligned_by_their_letters(score):
    # Of five words on each side, My, owl and Oh are shared, and only My has its head.
    found = "My/PRON/2/nmod owl/NOUN/3/nsubj hoot/VERB/0/root s./PUNCT/3/punct Oh/INTJ/3/root"
    assert score(found) == Attachment(2, 5, 20, 20, 60, 60, 60, 60, 60)


def test_a_multiword_token_may_be_left_whole(score):
    gold = ["del de/ADP/3/case el/DET/3/det mar/NOUN/0/root"]
    assert score("del/ADP/2/case mar/NOUN/0/root", gold=gold).las == 40


def random_analysis(text, rng):
    """Sentences that cut a text anywhere, with multiword tokens whose words need not spell them."""
    sentences = []
    while text:
        items, words = [], 0
        while text and (not items or rng.random() < 0.8):
            size = rng.randint(1, 2)
            token, text, forms = text[:size], text[size:], [text[:size]]
            if rng.random() < 0.3:
                items.append(token)
                forms = rng.choices(["a", "B", "b", "ab"], k=2)
            for form in forms:
                head = rng.randint(max(1, words - 1), words) if words else 0
                features = rng.choice(["_", "Typo=Yes", "Case=Nom|Poss=Yes", "Poss=Yes|Case=Nom"])
                relation, lemma = rng.choice(["obl", "obl:x", "_"]), rng.choice(["_", "a", form])
                items.append(f"{form}/{rng.choice('XY')}/{head}/{relation}/{lemma}/{features}")
                words += 1
        sentences.append(" ".join(items))
    return sentences


@pytest.mark.parametrize("seed", range(25))
def test_every_figure_is_that_of_the_official_scorer(score, tmp_path, seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("ab", k=150))
    ours = score(*random_analysis(text, rng), gold=random_analysis(text, rng))
    files = (udeval.load_conllu_file(tmp_path / name) for name in ("gold", "found"))
    official = udeval.evaluate(*files)
    names = "UAS", "LAS", "UPOS", "XPOS", "UFeats", "Lemmas", "Words"
    assert list(vars(ours).values())[2:] == pytest.approx([100 * official[x].f1 for x in names])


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
