"""Learning from a teacher, whose tags and chains may differ from the student's."""

import numpy as np
import pytest
from support.chart_checks import twins_of
from support.chart_twin import log_softmax, random_model

import fastrnn
from fastrnn import InputError, Tree
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.distillation import Teacher

SMALL = {"word_width": 24, "buckets": 256, "layers": 1, "lstm_width": 32, "width": 32}
SMALL |= {"key_width": 16, "rate": 0.02, "warm_up": 5, "dropout": 0.1}


@pytest.mark.parametrize("own_labels", [True, False])
def test_classes_are_matched_by_name(own_labels):
    theirs = Tree.from_string("(TOP (S (NP (A we)) (VP (B fed) (ONLY (C old) (A cats) (A too)))))")
    ours = Tree.from_string("(TOP (S (NP (A we)) (VP (B fed) (NEW (D old) (A cats) (A too)))))")
    model, in_its_numbers = random_model("default", [theirs], binarized_labels=not own_labels)
    _, examples = random_model("paper", [ours], binarized_labels=own_labels)
    batch, names = examples.batch(np.arange(1)), examples.inventory
    targets = Teacher(model, examples, 0.5).soft_targets(batch, Workspace())
    (twin,) = twins_of(model.architecture, model.tensors, in_its_numbers.batch(np.arange(1)))

    a, b, c = np.exp(log_softmax(twin.dense("tag", twin.leaves))).T
    expected = [[a[0] + c[0], b[0], 0], [a[1], b[1] + c[1], 0], [0, 0, 1]]
    np.testing.assert_allclose(targets.tags[:3], expected, atol=0.03)

    spans = [tuple(span) for span in batch.nodes[:, :2].tolist()]
    vectors, above = twin.vectors(spans)
    for span, gold, found in zip(spans, batch.chains, targets.chains, strict=True):
        scores = twin.dense("chain", np.concatenate([vectors[span], vectors[above[span]]]))
        expected = np.zeros(len(names.chains))
        for chain, p in zip(model.inventory.chains, np.exp(log_softmax(scores)), strict=True):
            if names.chains[gold] == ("NEW",) or chain == ("ONLY",):
                expected[gold] += p
            elif not chain or chain[0].startswith("!"):
                expected[gold if gold < names.first_phrase else 0] += p
            else:
                expected[names.chain_ids[chain]] += p
        np.testing.assert_allclose(found, expected, atol=0.05)
    assert targets.spans.sum() == pytest.approx(2 * 5 - 1, abs=1e-2)


def test_a_student_follows_its_teacher_against_the_trees():
    def trees(tag, label):
        return [Tree.from_string(f"(TOP (S ({label} ({tag} rain)) (VP (V falls))))")] * 16

    rare = [Tree.from_string("(TOP (S (NP (N snow)) (XP (X melts))))")]
    options = {"passes": 25, "patience": 0, "threads": 1, "dev": trees("N", "NP")[:1]}
    teacher = fastrnn.train(trees("N", "NP") + rare, settings=SMALL, **options)
    for share, expected in ((0.9, trees("N", "NP")), (0.1, trees("X", "XP"))):
        settings = SMALL | {"teacher_share": share, "width": 16, "decay": 0}
        student = fastrnn.train(
            trees("X", "XP") + rare,
            teacher=teacher,
            settings=settings,
            **options | {"dev": expected[:1]},
        )
        assert student.parse(["rain", "falls"]) == expected[0]


def test_a_teacher_of_another_language_is_refused():
    with pytest.raises(InputError, match="the teacher has no tag or label of the trees"):
        fastrnn.train([Tree.from_string("(TOP (文 (名 犬) (動 走る)))")], teacher="en")
