import itertools
import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from fastrnn import InputError, Pattern, Tree
from fastrnn.syntax.search import Searcher
from fastrnn.tree import forest_of

TREE = Tree.from_string(
    "(TOP (S (NP-SBJ (DT The) (JJ old) (JJ grey) (NN mill)) (VP (VBD was) (VP (VBN sold)"
    " (PP (IN by) (NP (NP (PRP$ its) (NN owner)) (-LRB- -LRB-) (NN sadly) (-RRB- -RRB-)))))))"
)


def texts(pattern, tree=TREE):
    return [node.text for node in tree.find(pattern)]


def test_each_way_is_a_match_and_find_gives_each_node_once():
    matches = list(Pattern("@NP < JJ=adjective ?< CD=number").finditer(TREE))
    assert [match["adjective"].word for match in matches] == ["old", "grey"]
    assert matches[0]["number"] is None and matches[0].node.label == "NP-SBJ"
    with pytest.raises(KeyError):
        matches[0]["noun"]
    assert texts("@NP < JJ") == ["The old grey mill"]


def test_a_word_matches_as_its_tagged_word():
    (word,) = TREE.find("sold")
    assert (word.label, word.start, word.parent.label) == ("VBN", 5, "VP")
    assert texts("__ , (IN < by)") == ["its owner -LRB- sadly -RRB-", "its owner", "its"]


def test_a_subtree_is_searched_as_a_root_and_its_matches_stay_in_the_sentence():
    (phrase,) = TREE.find("PP")
    assert texts("_ROOT_", phrase) == [phrase.text] and texts("PP > VP", phrase) == []
    assert [(x.start, x.parent.label) for x in phrase.find("NP|owner")] == [
        (7, "PP"),
        (7, "NP"),
        (8, "NP"),
    ]
    assert [x.start for x in phrase.children[0].find("IN < by")] == [6]


def test_root_matches_top_only_at_the_root():
    tree = Tree.from_string("(TOP (TOP (NN TOP)))")
    assert [node.parent for node in tree.find("ROOT")] == [None]
    assert len(tree.find("TOP")) == 3


def test_escaped_brackets_are_words_as_in_text():
    assert [node.label for node in TREE.find(r"/^\($/")] == ["-LRB-"]


def test_where_tregex_has_a_fault():
    assert texts("@NP !!< JJ") == ["The old grey mill"]
    assert texts("DT=x $+ !~x") == ["The"] and texts("JJ=x $ (JJ == !=x)") == ["old", "grey"]
    assert texts("VBD ,+(@NP) The") == []
    assert texts(r"/^JJ(R)?/#1%x $+ /^(JJ|NN)/#1%x") == []


def test_trees_are_read_as_they_are_needed():
    matches = Pattern("VBN").finditer(itertools.repeat(TREE))
    assert [match.node.word for match in itertools.islice(matches, 600)] == ["sold"] * 600


@pytest.mark.parametrize("trees", ["(S (NN a))", None, ["a"], [[TREE]]])
def test_what_is_not_a_tree_is_refused(trees):
    with pytest.raises(InputError, match="Tree"):
        list(Pattern("S").finditer(trees))


def test_a_pattern_is_pickled_and_shared_between_threads():
    pattern = pickle.loads(pickle.dumps(Pattern("/^N/ < (__ < /^m/)")))
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(texts, [pattern] * 9)) == [["The old grey mill"]] * 9


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("n't", ["n't", "n’t"]),
        ("/^n't/", ["n't", "n’t"]),
        ("/(?i)^(n't|is)$/", ["n't", "n’t", "N’T", "IS"]),
        ("n't|’s", ["n't", "n’t", "'s"]),
        ("n’t", ["n't", "n’t"]),
        ("/’/", ["n’t", "N’T"]),
    ],
)
def test_a_straight_apostrophe_matches_a_curly_one(pattern, found):
    assert texts(pattern, Tree.from_string("(X (A n't) (A n’t) (A N’T) (A 's) (A IS))")) == found


def test_words_can_be_matched_by_their_lemmas():
    forest = forest_of([Tree.from_string("(S (NNS Saws) (VBD saw) (NN saw) (VBD was))")])
    rules = np.arange(4, dtype=np.int32) + len(forest.names)
    names = [*forest.names, "l:1:", "=see", "k:0:", "=be"]

    def starts(pattern, forest):
        return Searcher(pattern, lemmas=True).search(forest, unique=True)[0].roots[:, 4].tolist()

    with_lemmas = replace(forest, names=names, lemma_rules=rules)
    assert starts("saw", with_lemmas) == [0, 2]
    assert starts("VBD < see|be", with_lemmas) == [1, 3]
    with pytest.raises(InputError, match="these trees have no lemmas"):
        starts("saw", forest)
