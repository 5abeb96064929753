"""Random trees for property tests."""

from hypothesis import strategies as st

from fastrnn.tree import make_tree

PLAIN_WORDS = st.sampled_from(["owl", "sees", "the", "梟", ".", "、", "-RRB-", "\\", "#", "%"])
PLAIN_LABELS = st.sampled_from(["S", "NP", "VP", "PRT", "ADVP"])
TAGS = st.sampled_from(["NN", "VB", ".", ",", "-LRB-"])


@st.composite
def trees(draw, words=PLAIN_WORDS, labels=PLAIN_LABELS, sentence=None):
    """A tree rooted at TOP, with unary chains and flat phrases, over `sentence` if it is given."""
    sentence = sentence or draw(st.lists(words, min_size=1, max_size=9))
    phrases = [("TOP", 0, len(sentence))]
    positions = st.integers(0, len(sentence))
    for label, one, other in draw(st.lists(st.tuples(labels, positions, positions), max_size=9)):
        start, end = sorted((one, other))
        crosses = any(a < start < b < end or start < a < end < b for _, a, b in phrases)
        if start < end and not crosses:
            phrases.append((label, start, end))
    phrases.sort(key=lambda phrase: (phrase[1], -phrase[2]))
    tags = [draw(TAGS) for _ in sentence]
    return make_tree(sentence, tags, phrases)


@st.composite
def tree_pairs(draw):
    """Two trees over the same words."""
    gold = draw(trees())
    return gold, draw(trees(sentence=gold.leaves()))
