"""Building trees, and removing and replacing their nodes."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

import fastrnn
from fastrnn import InputError, Tree
from fastrnn.forest.punctuation import is_punctuation
from fastrnn.tree import make_tree, phrases_of

WORDS = st.sampled_from([*["owl", "sees", "梟", "'s", "$"] * 2, *',,;—-()“”".'])
TOM = "(NP (NP (NNP Tom)) (, ,) (SBAR-X (WP who) (VBD sang)) (, ,))"
LEFT = "(VP (VBD left))"
WE_LEFT = f"(NP (PRP we)) {LEFT}"


def written(brackets, text, **columns):
    """A tree over a text, as the parser would give it. -LRB- and -RRB- stand for brackets."""
    tree, offsets = Tree.from_string(brackets), [0]
    words = [{"-LRB-": "(", "-RRB-": ")"}.get(word, word) for word in tree.leaves()]
    for word in words:
        start = text.index(word, offsets[-1])
        offsets += start, start + len(word)
    tags = [tag for _, tag in tree.pos()]
    return make_tree(words, tags, phrases_of(tree), text=text, offsets=offsets[1:], **columns)


@st.composite
def sentences(draw):
    """A random tree whose words have random spaces between them."""
    tree = draw(trees(words=WORDS))
    text = "".join(word + draw(st.sampled_from(["", " ", " ", "\n "])) for word in tree.leaves())
    return written(str(tree), text, bases=[7], scores=[1.0])


def check(tree):
    """The tree is well formed, and its text is its words and white space."""
    assert tree.parent is None and tree.score is None
    assert str(Tree.from_string(str(tree))) == str(pickle.loads(pickle.dumps(tree))) == str(tree)
    assert "".join(tree.text.split()) == "".join(tree.leaves())
    for node in tree.subtrees():
        assert tree.text[node.start_char : node.end_char] == node.text == (node.word or node.text)
        assert node.word or [x for child in node.children for x in child.leaves()] == node.leaves()
        assert node.start < node.end


def nested(tree, swap=lambda path: None, path=()):
    """A tree as nested tuples. `swap` may give another tree for the node at a path."""
    if (other := swap(path)) is not None:
        return nested(other)
    children = (nested(child, swap, (*path, at)) for at, child in enumerate(tree.children))
    return tree.label, tree.word, *children


def paths(tree):
    return [(), *((at, *x) for at, child in enumerate(tree.children) for x in paths(child))]


@pytest.mark.parametrize(
    ("brackets", "text", "expected"),
    [
        (f"(S {TOM} {LEFT} (. .))", "Tom, who sang, left.", "Tom left."),
        (f"(S {TOM} {LEFT} (. .))", "Tom , who sang , left .", "Tom left ."),
        (f"(S {TOM[:-7]}) (, ,) {LEFT} (. .))", "Tom, who sang,  left.", "Tom  left."),
        (f"(S {TOM.replace(',', '—')} {LEFT})", "Tom—who sang—left", "Tom left"),
        (TOM, "Tom, who sang,", "Tom"),
        (f"(S (SBAR (IN If) {TOM}) {WE_LEFT})", "If Tom, who sang, we left", "If Tom, we left"),
        (f"(S (SBAR (IN If) {TOM}) (VP (VB go)))", "If Tom, who sang, go", "If Tom, go"),
        (f"(S (ADVP-X (RB So)) (, ,) {WE_LEFT} (. .))", "So, we left.", "we left."),
        (f"(S {WE_LEFT} (, ,) (ADVP-X (RB too)) (. !))", "we left, too!", "we left!"),
        (f"(S (CC But) (ADVP-X (RB so)) (, ,) {WE_LEFT})", "But so, we left", "But we left"),
        (f"(S (RB So) (, ,) (ADVP-X (RB now)) {WE_LEFT})", "So, now we left", "So, we left"),
        (f"(S (RB So) (, ,) (RB-X now) (, ,) {WE_LEFT})", "So, now, we left", "So, we left"),
        (f"(S (NP (PRP He)) (, ,) (RB-X too) (, ,) {LEFT})", "He, too, left", "He left"),
        ("(NP (NN a) (, ,) (NN-X b) (, ,) (NNS c))", "a, b, c", "a, c"),
        ("(NP (NN a) (, ,) (NN-X b) (CC and) (NN c))", "a, b and c", "a and c"),
        ("(S (S (NN a)) (: ;) (RB-X b) (, ,) (S (NN c)))", "a; b, c", "a; c"),
        ("(S (NN a) (PRN (-LRB- -LRB-) (NN-X b) (. !) (-RRB- -RRB-)) (. .))", "a (b!).", "a."),
        ("(S (NN a) (-LRB- -LRB-) (JJ-X b) (NN c) (-RRB- -RRB-))", "a (b c)", "a (c)"),
        ("(S (VB say) (, ,) (`` \") (VB-X go) (. .) ('' \"))", 'say, "go."', "say."),
        ("(S (V sag) (P „) (V-X geh) (P “) (V nun))", "sag „geh“ nun", "sag nun"),
        ("(NP (DT a) (RB-X well) (HYPH -) (VBN known))", "a well-known", "a known"),
        ("(NP (NN man) (PP-X (IN in) (NN red)) (POS 's))", "man in red's", "man's"),
        ("(VP (VBP do) (RB-X n't) (VB go))", "don't go", "do go"),
        ("(NP ($ $) (CD-X 5) (CD 6))", "$5 6", "$6"),
        ("(NP (NN a) (,-X ,) (NN b) (, ,) (NN c))", "a, b,\nc", "a b,\nc"),
        ("(IP (N 梟) (P が) (ADV-X よく) (V 鳴く) (PU 。))", "梟がよく鳴く。", "梟が鳴く。"),
    ],
)
def test_removing_leaves_a_natural_text(brackets, text, expected):
    assert written(brackets, text).without("/-X$/").text == expected


def test_without_takes_a_node_some_nodes_or_a_pattern():
    tree = written(f"(TOP (S {TOM} {LEFT} (. .)))", "Tom, who sang, left.")
    expected = f"(TOP (S (NP (NP (NNP Tom))) {LEFT} (. .)))"
    clause = tree[0, 0, 2]
    for nodes in (clause, clause.children, clause.subtrees(), "WP|VBD > /^SBAR/", "/^SBAR/"):
        assert str(tree.without(nodes)) == expected
    assert str(tree.without(fastrnn.Pattern("/^SBAR/"))) == expected
    assert tree.without([]) == tree.without("ADJP") == tree
    assert tree.text == "Tom, who sang, left."


@given(sentences(), st.data())
def test_removing_any_nodes_drops_their_words_and_no_others(sentence, data):
    tree = data.draw(st.sampled_from([sentence, *sentence.subtrees()]))
    nodes = data.draw(st.lists(st.sampled_from(list(tree.subtrees())[::-1]), max_size=3))
    gone = {at for node in nodes for at in range(node.start, node.end)}
    rest = [pair for at, pair in enumerate(tree.pos(), tree.start) if at not in gone]
    words = [pair for pair in rest if not is_punctuation(pair[0])]
    try:
        check(result := tree.without(nodes))
    except InputError as error:
        assert "nothing would be left" in str(error) and not words
        return
    assert [pair for pair in result.pos() if not is_punctuation(pair[0])] == words
    remaining = iter(rest)
    assert all(pair in remaining for pair in result.pos()) and result.label == tree.label
    assert nodes or (result, result.text) == (tree, tree.text)


@given(sentences(), sentences(), st.data())
def test_replacing_any_node_changes_only_that_node(sentence, other, data):
    tree = data.draw(st.sampled_from([sentence, *sentence.subtrees()]))
    path = data.draw(st.sampled_from(paths(tree)))
    new = data.draw(st.sampled_from(list(other.subtrees())))
    check(result := tree.replace(tree[path], new))
    assert nested(result) == nested(tree, lambda at: new if at == path else None)
    assert result[path].text == new.text
    assert tree.replace(tree[path], tree[path]).text == tree.text


@given(sentences(), st.data())
def test_a_phrase_can_be_built_from_any_nodes(sentence, data):
    nodes = data.draw(st.lists(st.sampled_from(list(sentence.subtrees())), min_size=1, max_size=4))
    check(built := Tree("X", nodes))
    assert [(x, x.text) for x in built.children] == [(x, x.text) for x in nodes]
    again = Tree("TOP", sentence.children)
    assert (again, again.text) == (sentence, sentence.text)


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("the/DT cat/NN ,/, 's/POS ./.", "the cat,'s."),
        ("do/VB n't/RB pay/VB $/$ 5/CD (/-LRB- 4/CD %/NN )/-RRB-", "don't pay $5 (4%)"),
        ("say/VB \"/`` hi/UH \"/'' --/: well/RB -/HYPH fed/VBN", 'say "hi" -- well-fed'),
        ("梟/N が/P 鳴く/V", "梟が鳴く"),
    ],
)
def test_built_text_is_spaced_naturally(words, text):
    assert Tree("X", [Tree(*pair.split("/")[::-1]) for pair in words.split()]).text == text


def test_replacing_adjusts_the_spaces_around_the_new_node():
    tree = written("(S (PRP He) (VBZ is) (RB n't) (JJ old) (. .))", "He isn't  old.")
    assert tree.replace(tree[2], Tree("RB", "not")).text == "He is not  old."
    assert tree.replace(tree[3], Tree("JJ", ["young"])).text == "He isn't  young."
    assert tree.replace(tree[1], Tree("VBZ", "'s")).text.startswith("He's")


def test_edits_keep_the_language():
    tree = written("(S (A a) (B b))", "a b", language="generic")
    for result in (tree.without("A"), tree.replace(tree[0], tree[1]), Tree("X", [tree[0]])):
        assert result._columns.language == "generic"


def test_the_empty_tree_can_be_built_and_edited():
    empty = Tree("TOP", [])
    assert str(empty) == str(empty.without([])) == "(TOP)"
    assert str(empty.replace(empty, Tree("NN", "owl"))) == "(NN owl)"


OWLS = Tree.from_string("(S (NP (NNS Owls)) (VP (VBP hoot)))")


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: OWLS.without(Tree.from_string(str(OWLS))[0]), "'Owls' belongs to another tree"),
        (lambda: OWLS.replace(Tree("NN", "x"), OWLS), "'x' belongs to another tree"),
        (lambda: OWLS[0].without(OWLS[1]), "'hoot' is not inside 'Owls'"),
        (lambda: OWLS[0, 0].replace(OWLS[0], OWLS), "not inside"),
        (lambda: OWLS.without("NP|VP"), "nothing would be left"),
        (lambda: OWLS.without(OWLS), "nothing would be left"),
        (lambda: OWLS.without(["NP"]), "expected a fastrnn.Tree, found str"),
        (lambda: OWLS.without(None), "found NoneType"),
        (lambda: OWLS.replace(OWLS[0], "Bats"), "expected a fastrnn.Tree, found str"),
        (lambda: OWLS.replace(OWLS[0], Tree("TOP", [])), "no words"),
        (lambda: Tree("NP", []), "at least one child"),
        (lambda: Tree("NP", OWLS), "a word or a list of trees, found Tree"),
        (lambda: Tree("NP", ["the", "cat"]), "expected a fastrnn.Tree, found str"),
        (lambda: Tree("NN", " "), "is empty"),
        (lambda: Tree("N P", [OWLS]), "no white space"),
        (lambda: Tree(None, "owl"), "a label is a string"),
    ],
)
def test_a_wrong_edit_is_refused(edit, cause):
    with pytest.raises(InputError, match=cause):
        edit()


def test_no_edit_recurses():
    tree = Tree.from_string("(X (, ,) (A a) " * 3000 + "(B b)" + ")" * 3000)
    assert tree.without("A").leaves() == ["b"]
    assert Tree("Y", [tree.replace(tree.find("B")[0], tree)]).height() == 6003
