"""The layers against plain twins that walk `Tree`s, and their gradients against differences."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dependency_trees import is_tree
from support.random_layers import bucket, random_model, word_hash
from support.tree_strategies import trees

from fastrnn import Tree
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation._morphology import Spellings
from fastrnn.annotation._spanning import SpanningTree
from fastrnn.annotation.dependencies import Dependencies, DependencyLayer
from fastrnn.annotation.functions import FunctionLayer
from fastrnn.annotation.shapes import MORPHOLOGY_ROWS, WORD_ROWS
from fastrnn.base.arrays import Rows
from fastrnn.encoders.interface import TokenStates
from fastrnn.training.annotation.losses import dependency_loss, function_loss, morphology_loss
from fastrnn.tree import forest_of

NAMES, UNITS, ARC, SYMBOLS = ["TOP", "S", "NP", "VP", "PP", "DT", "NN", "VB", "IN"], 6, 4, 11
UNIT = 0.01
WORD = "(NN x)"
TREES = [
    Tree.from_string(
        "(TOP (S (NP (DT The) (NN tide)) (VP (VB turned) (PP (IN at) (NP (NP (NN dawn)) "
        "(PP (IN on) (NP (NN 14) (NN May))))) (NP (NN again)))))"
    ),
    Tree.from_string("(TOP)"),
    Tree.from_string("(TOP (NP (NN Rain)) (X Ö) (S (VP (VB fell))))"),
]
VOCABULARIES = {
    "relations": ["a", "root", "b"],
    "universal_tags": ["N", "V"],
    "functions": ["-A", "-B"],
    "analyses": ["N _", "N A=B", "V _"],
    "lemmas": [],
    "tag_pairs": [],
}


def random_tensors():
    return random_model(NAMES, UNITS, VOCABULARIES, arc_width=ARC).tensors


def symbol(node):
    return 0 if node is None else NAMES.index(node.label) + 2 if node.label in NAMES else 1


def linked_trees(forest):
    symbols = [NAMES.index(name) + 2 if name in NAMES else 1 for name in forest.names]
    return LinkedTrees(forest, 0, len(forest), np.array(symbols, np.int32), SYMBOLS)


def place(node):
    return [child.start for child in node.parent.children].index(node.start)


def sibling(node, step):
    if node is None or node.parent is None:
        return None
    return dict(enumerate(node.parent.children)).get(place(node) + step)


def context(node):
    above = node.parent
    around = [node, sibling(node, -1), sibling(node, 1), above, sibling(above, -1)]
    around += [sibling(above, 1), above.parent, *node.children[:1], *node.children[-1:]]
    return [slot * SYMBOLS + symbol(each) for slot, each in enumerate(around)]


def branch(tensors, node):
    children, pair = node.parent.children, (symbol(node.parent), symbol(node))
    rows = [
        bucket(0, *pair, place(node) == 0, place(node) == len(children) - 1),
        bucket(1, *pair, symbol(sibling(node, -1))),
        bucket(2, *pair, symbol(sibling(node, 1))),
        bucket(3, *pair, symbol(children[0]), symbol(children[-1])),
    ]
    return tensors["dependency.branches"][rows].sum(axis=0)


def path_towards(node, other):
    """A word and the phrases above it that do not cover another."""
    path = [node]
    while not path[-1].parent.start <= other.start < path[-1].parent.end:
        path.append(path[-1].parent)
    return path


def tree_score(tensors, word, head):
    if word.start == head.start:
        # The root's arc climbs every branch, and one more for the top node.
        total = tensors["dependency.branches"][
            [bucket(kind, 0, NAMES.index("TOP") + 2) for kind in range(4)], 0
        ].sum()
        while word.parent is not None:
            total, word = total + branch(tensors, word)[0], word.parent
        return total
    (*climbed, own), (*descended, other) = path_towards(word, head), path_towards(head, word)
    steps = place(other) - place(own)
    key = symbol(own.parent), symbol(own), symbol(other)
    rows = [
        bucket(steps > 0, *key, min(abs(steps) - 1, 2)),
        bucket(2 + (steps > 0), *key, symbol(sibling(other, 1 if steps > 0 else -1))),
    ]
    return (
        sum(branch(tensors, node)[0] for node in climbed)
        + sum(branch(tensors, node)[1] for node in descended)
        + branch(tensors, own)[2]
        + branch(tensors, other)[3]
        + tensors["dependency.siblings"][rows].sum()
    )


def dense(tensors, name, x):
    return x.astype(float) @ tensors[name] + tensors[name + ".bias"]


def dependency_twin(tensors, tree, states, heads=None):
    """The scores of one sentence's heads, relations and universal tags."""
    words = [node for node in tree.subtrees() if node.word is not None]
    added = [tensors["dependency.context"][context(word)].sum(axis=0) for word in words]
    spelled = tensors[WORD_ROWS][[bucket(0, word_hash(word.word)) for word in words]]
    hidden = np.tanh(dense(tensors, "dependency.hidden", states) + added + spelled)
    a, b, c, d = np.hsplit(dense(tensors, "dependency.parts", hidden), 4)
    places = np.arange(len(words))
    arcs = a @ b.T + tensors["dependency.distance"][np.clip(places - places[:, None], -16, 16) + 16]
    arcs[places, places] = a @ tensors["dependency.root"]
    arcs += [[tree_score(tensors, word, head) for head in words] for word in words]
    for i, j in enumerate(SpanningTree(len(words))(arcs) if heads is None else heads):
        if i != j:
            own, other = path_towards(words[i], words[j])[-1], path_towards(words[j], words[i])[-1]
            slots = {0: own.parent, 1 + (j > i): own, 3: other, 4: (*own.children, None)[0]}
            rows = [slot * SYMBOLS + symbol(node) for slot, node in slots.items()]
            c[i] += d[j] + tensors["dependency.joints"][rows].sum(axis=0)
    relations = dense(tensors, "dependency.relation", np.tanh(c))
    return arcs, relations, dense(tensors, "dependency.tag", hidden)


def function_twin(tensors, tree, states):
    """The scores of each phrase below the root."""
    for phrase in [node for node in tree.subtrees() if node.children][1:]:
        key = phrase
        while key.children:
            key = key.children[0 if symbol(key.children[0]) == symbol(key) else -1]
        hidden = tensors["function.context"][context(phrase)].sum(axis=0, dtype=float)
        for role, word in enumerate((phrase.start, phrase.parent.start, key.start)):
            spelling = 2166136261
            for letter in tree.leaves()[word]:
                plain = "0" if "0" <= letter <= "9" else letter.lower() if letter < "~" else letter
                spelling = (spelling ^ ord(plain)) * 16777619 % 2**32
            hidden += states[word] @ np.hsplit(tensors["function.words"], 3)[role]
            hidden += tensors["function.spellings"][bucket(role, spelling, symbol(phrase))]
        yield dense(tensors, "function.tags", np.tanh(hidden))


def softmax_loss(rows, gold):
    return sum(np.logaddexp.reduce(x) - x[y] for x, y in zip(rows, gold, strict=True) if y >= 0)


class Case:
    """Some trees with random weights, states and gold answers."""

    def __init__(self, some_trees):
        rng, self.trees = np.random.default_rng(1), some_trees
        self.model = random_model(NAMES, UNITS, VOCABULARIES, arc_width=ARC)
        self.tensors, self.forest = self.model.tensors, forest_of(some_trees)
        self.linked, bounds = linked_trees(self.forest), self.forest.token_bounds
        self.sentences = [
            (tree, slice(a, b))
            for tree, (a, b) in zip(some_trees, pairwise(bounds), strict=True)
            if a < b
        ]
        self.quantized = TokenStates(rng.integers(1, 256, (bounds[-1], 32), np.uint8), UNIT, UNITS)
        self.states = self.quantized.floats()
        heads = [rng.integers(s.start, s.stop, s.stop - s.start) for _, s in self.sentences]
        others = rng.integers(-1, 2, (2, bounds[-1]), np.int32)
        self.gold = Dependencies(np.concatenate(heads).astype(np.int32), *others)
        self.classes = rng.integers(-1, 3, len(self.forest.labels), np.int32)
        self.classes[self.forest.parents < 0] = -1
        self.rows = rng.integers(-1, 20, (bounds[-1], 9), np.int32)
        self.analyses = rng.integers(-1, 3, bounds[-1], np.int32)

    def dependency_loss(self):
        rows = Spellings(self.linked).word_rows()
        return dependency_loss(self.tensors, "float32", self.states, self.linked, self.gold, rows)

    def morphology_loss(self):
        return morphology_loss(self.tensors, "float32", self.states, self.rows, self.analyses)

    def morphology_twin(self):
        added = (self.tensors[MORPHOLOGY_ROWS][self.rows] * (self.rows >= 0)[..., None]).sum(axis=1)
        hidden = np.tanh(dense(self.tensors, "morphology.hidden", self.states) + added)
        return softmax_loss(dense(self.tensors, "morphology.analysis", hidden), self.analyses)

    def dependencies(self):
        found = DependencyLayer(self.model, NAMES)(self.quantized, self.linked)
        return Dependencies(*(found[name] for name in Dependencies._fields))

    def function_loss(self):
        return function_loss(self.tensors, "float32", self.states, self.linked, self.classes)

    def dependency_twin(self):
        total = 0
        for tree, own in self.sentences:
            gold = self.gold.heads[own] - own.start, *(x[own] for x in self.gold[1:])
            scores = dependency_twin(self.tensors, tree, self.states[own], gold[0])
            total += sum(map(softmax_loss, scores, gold))
        return total

    def function_twin(self):
        rows = [
            x for t, s in self.sentences for x in function_twin(self.tensors, t, self.states[s])
        ]
        return softmax_loss(rows, self.classes[self.forest.parents >= 0])


@given(st.lists(trees(), max_size=2))
def test_the_losses_are_their_twins(more):
    case = Case([*(tree for tree in more if tree.label == "TOP"), TREES[2]])
    assert case.dependency_loss()[0] == pytest.approx(case.dependency_twin(), rel=1e-3)
    assert case.function_loss()[0] == pytest.approx(case.function_twin(), rel=1e-3, abs=1e-3)
    assert case.morphology_loss()[0] == pytest.approx(case.morphology_twin(), rel=1e-3, abs=1e-3)


def assert_nearly_best(scores, chosen):
    assert (scores[np.arange(len(scores)), chosen] > scores.max(axis=1) - 0.1).all()


def test_dependencies_in_int8_are_the_twins_but_for_near_ties(isa):
    case = Case([*TREES, Tree.from_string(f"(TOP (S {'(NP (DT a) (NN b)) (VB c)' * 7}))")])
    found = case.dependencies()
    for tree, own in case.sentences:
        heads, places = found.heads[own] - own.start, np.arange(tree.end)
        arcs, relations, tags = dependency_twin(case.tensors, tree, case.states[own], heads)
        assert arcs[places, heads].sum() > arcs[places, SpanningTree(tree.end)(arcs)].sum() - 0.2
        relations[:, 1] = np.where(heads == places, 1e3, -1e3)
        assert_nearly_best(relations, found.relations[own])
        assert_nearly_best(tags, found.universal_tags[own])


def test_function_tags_in_int8_are_the_twins_but_for_near_ties(isa):
    case = Case(TREES * 25)
    layer = FunctionLayer(case.model)
    classes, states = layer(case.quantized, case.linked), case.states
    scores = [x for t, own in case.sentences for x in function_twin(case.tensors, t, states[own])]
    chosen = classes[case.forest.parents >= 0]
    assert set(chosen) == {0, 1, 2}
    assert_nearly_best(np.array(scores), chosen)
    assert not classes[case.forest.parents < 0].any()


@pytest.mark.parametrize("name", random_tensors())
def test_each_gradient_is_the_slope_of_the_twins_loss(name):
    case, kind = Case(TREES), name.partition(".")[0]
    gradient, tensor = getattr(case, f"{kind}_loss")()[1][name], case.tensors[name]
    if isinstance(gradient, Rows):
        (ids, values), gradient = gradient, np.zeros_like(tensor)
        np.add.at(gradient, ids[ids >= 0], values[np.nonzero(ids >= 0)[0]])
    # A lean towards the gradient keeps the slope well away from zero.
    direction, losses = np.random.default_rng(2).standard_normal(tensor.shape) / 2, []
    direction += np.sign(gradient)
    for step in (1e-5, -1e-5):
        case.tensors[name] = tensor + step * direction
        losses.append(getattr(case, f"{kind}_twin")())
    slope = (losses[0] - losses[1]) / 2e-5
    assert slope > 0.1
    assert (gradient * direction).sum() == pytest.approx(slope, rel=0.01, abs=0.005)


@pytest.mark.parametrize(
    ("children", "pieces"),
    [([300, 90, 20, 400], [0, 390, 410, 810]), ([5, 900], [0, 5, 405, 805, 905])],
)
def test_a_long_sentence_is_scored_in_pieces_and_is_still_one_tree(children, pieces):
    tree = Tree.from_string(f"(TOP {''.join(f'(S {size * WORD})' for size in children)})")
    case = Case([tree, tree])
    assert case.linked.pieces(400).tolist() == pieces + [tree.end + x for x in pieces[1:]]
    found = case.dependencies()
    for _, own in case.sentences:
        heads = (found.heads[own] - own.start).tolist()
        assert is_tree([None if head == word else head for word, head in enumerate(heads)])
        assert np.count_nonzero(found.relations[own] == 1) == 1
