"""Each compiled kernel against a NumPy twin, on every instruction set that this CPU runs."""

import itertools

import numpy as np
import pytest
from support.chart_twin import all_trees, log_softmax, lstm, parents

from fastrnn import InputError
from fastrnn._cky import Chart
from fastrnn._layers import Scorer
from fastrnn.base.arrays import bounds_of
from fastrnn.chart import _spans
from fastrnn.chart._trees import link
from fastrnn.kernels import _kernels
from fastrnn.nn import _lstm, _operations
from fastrnn.nn._products import Matrix, add_outer
from fastrnn.nn.workspace import Workspace

SHAPES = [(1, 1, 1), (3, 5, 2), (13, 100, 37), (25, 16, 64), (101, 161, 97), (9, 600, 33)]
SHAPES += [(16, 130, 129), (200, 64, 192), (99, 400, 7), (97, 1100, 70)]


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


def int8_scales(weights):
    """No 16-bit sum may overflow: its eight weights of one sign add up to 120 at most."""
    groups = np.pad(weights, ((0, -len(weights) % 16), (0, 0))).reshape(
        -1, 4, 2, 2, weights.shape[1]
    )
    return np.max([(sign * groups).clip(0).sum((1, 3)) for sign in (1, -1)], axis=(0, 1, 2)) / 120


def int8_twin(x, weights):
    x_scales, w_scales = np.abs(x).max(axis=1, keepdims=True) / 127, int8_scales(weights)
    return np.rint(x / x_scales) @ np.rint(weights / w_scales) * x_scales * w_scales


def bfloat16_twin(x):
    bits = x.view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
def test_int8_products(isa, rows, inputs, outputs):
    # Whole numbers at the largest size in each row and column leave no rounding to differ on.
    rng = np.random.default_rng(0)
    x = rng.integers(-127, 128, (rows, inputs)).astype("f")
    weights = rng.integers(-15, 16, (inputs, outputs)).astype("f")
    weights[:16], bias = weights[:16].clip(0), normal(outputs)
    x[:, 0], weights[0] = 127, -120
    x, weights = x * normal(rows, 1), weights * normal(1, outputs, seed=1)
    for layout in (weights, np.asfortranarray(weights)):
        found = Matrix(layout, bias, "int8")(x)
        np.testing.assert_allclose(found, int8_twin(x, weights) + bias, rtol=1e-4, atol=1e-2)


def in_bytes(whole):
    return np.pad(whole + 128, ((0, 0), (0, -whole.shape[1] % 32)), "wrap").astype(np.uint8)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
def test_products_of_bytes(isa, rows, inputs, outputs):
    rng = np.random.default_rng(0)
    x, bias = rng.integers(-128, 128, (rows, inputs)), normal(outputs)
    weights = rng.integers(-15, 16, (inputs, outputs)).astype("f")
    weights[:16] = weights[:16].clip(0)
    weights[0] = -120
    found = Matrix(weights, bias, "int8").of_bytes(in_bytes(x), 0.01)
    np.testing.assert_allclose(found, 0.01 * x @ weights + bias, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
@pytest.mark.parametrize("share", [0, 0.4, 0.9])
def test_products_with_blocks_of_zeros(isa, rows, inputs, outputs, share):
    rng = np.random.default_rng(0)
    x, bias = rng.integers(-128, 128, (rows, inputs)), normal(outputs)
    blocks = rng.random((inputs, outputs)) < share
    kept = blocks[np.arange(inputs) // 16][:, np.arange(outputs) // 32]
    kept[-1, -1] = True  # One weight is enough to keep its block.
    weights = normal(inputs, outputs) * kept
    scales = int8_scales(weights).clip(1e-20)
    for layout in (weights, np.asfortranarray(weights)):
        found = Matrix(layout, bias, "int8").of_bytes(in_bytes(x), 1)
        assert np.all(
            np.abs(found - bias - x @ np.rint(weights / scales) * scales) < 3 * scales + 1e-3
        )


def test_int8_rounds_to_the_nearest(isa):
    x, weights = normal(40, 70), normal(70, 50)
    assert np.median(np.abs(Matrix(weights, None, "int8")(x) - int8_twin(x, weights))) < 1e-5


@pytest.mark.parametrize(("rows", "inputs", "outputs"), [*SHAPES, (700, 45, 50)])
def test_int8_gradients_of_weights_share_a_scale_among_336_rows(isa, rows, inputs, outputs):
    x, d_y = normal(rows, inputs + 3)[:, 3:], normal(rows, outputs + 1, seed=2)[:, 1:]
    total = np.ones((inputs, outputs + 2), "f")
    add_outer(x, d_y, total[:, 1:-1], "int8")
    wanted = sum(int8_twin(x[i : i + 336].T, d_y[i : i + 336]) for i in range(0, rows, 336))
    assert np.median(np.abs(total[:, 1:-1] - 1 - wanted)) < 1e-4
    assert np.linalg.norm(total[:, 1:-1] - 1 - x.T @ d_y) < 0.03 * np.linalg.norm(x.T @ d_y)
    assert (total[:, [0, -1]] == 1).all()


def test_int8_sums_never_saturate(isa):
    for sign in (1, -1):
        matrix = Matrix(np.full((640, 3), sign, "f"), None, "int8")
        np.testing.assert_allclose(matrix(np.ones((2, 640), "f")), 640 * sign, rtol=1e-6)
    # The largest inputs, on weights whose signs agree in every way that eight can.
    weights, x = normal(64, 3000), np.ones((1, 64), "f")
    found = Matrix(weights, None, "int8")(x) / int8_scales(weights)
    np.testing.assert_allclose(found, int8_twin(x, weights) / int8_scales(weights), atol=1.01)


def test_an_int8_row_does_not_depend_on_its_neighbours(isa):
    x, matrix = normal(110, 50), Matrix(normal(50, 70), normal(70), "int8")
    x[3] = 0
    assert np.array_equal(matrix(x), np.vstack([matrix(row[None]) for row in x]))


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [*SHAPES, (271, 263, 35)])
def test_float_products_on_slices(isa, precision, rows, inputs, outputs):
    short = bfloat16_twin if precision == "bfloat16" and _kernels.has_bfloat16() else np.array
    x, weights, bias = normal(rows, inputs + 3)[:, 3:], normal(inputs, outputs), normal(outputs)
    product = short(x.copy()) @ short(weights)
    for layout in (weights, np.asfortranarray(weights)):
        matrix, out = Matrix(layout, bias, precision), np.ones((rows, outputs + 2), "f")
        np.testing.assert_allclose(matrix(x), product + bias, atol=1e-3)
        matrix(x, out[:, 1:-1], add=True)
        np.testing.assert_allclose(out, np.pad(product, ((0, 0), (1, 1))) + 1, atol=1e-3)
    d_y, total = normal(rows, outputs, seed=2), np.ones((inputs, outputs), "f")
    add_outer(x, d_y, total, precision)
    np.testing.assert_allclose(total, short(x.copy()).T @ short(d_y) + 1, atol=1e-3)


@pytest.mark.parametrize("precision", ["int8", "float32", "bfloat16"])
@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("width", [1, 19, 64, 75])
def test_a_product_of_scattered_rows_equals_that_of_their_copy(isa, precision, sides, width):
    x, matrix = normal(30, width), Matrix(normal(sides * width, 91), normal(91), precision)
    rows = np.random.default_rng(0).integers(30, size=(200, sides), dtype=np.int32)
    found = matrix.of_rows(x, rows, np.empty((200, 91), "f"))
    np.testing.assert_allclose(found, matrix(x[rows].reshape(200, -1)), atol=1e-4)


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(IndexError):
        Matrix(normal(4, 3)).of_rows(normal(5, 2), np.array([[0, 5]], np.int32), normal(1, 3))
    with pytest.raises(ValueError, match="do not fit"):
        Matrix(normal(4, 3)).of_rows(normal(5, 2), np.array([[0]], np.int32), normal(1, 3))
    with pytest.raises(ValueError, match="do not fit"):
        Matrix(normal(4, 3))(normal(2, 5))
    with pytest.raises(IndexError):
        _operations.add_rows(normal(4, 3), np.array([[4]], np.int32), normal(1, 3))


def test_an_instruction_set_that_is_not_there_is_named():
    with pytest.raises(InputError, match=r"'mmx'.*portable"):
        _kernels.use("mmx")


def test_tanh(isa):
    x = np.linspace(-20, 20, 4001, dtype="f")[None]
    y, gradient = x.copy(), normal(1, 4001)
    _operations.tanh(y)
    np.testing.assert_allclose(y, np.tanh(x), atol=5e-5)
    assert np.abs(y).max() <= 1
    expected = gradient * (1 - y**2)
    _operations.tanh_backward(gradient, y)
    np.testing.assert_allclose(gradient, expected, atol=1e-6)


@pytest.mark.parametrize("classes", [1, 5, 16, 37])
def test_cross_entropy(isa, classes):
    scores, gold = 4 * normal(9, classes) - 50, np.arange(9, dtype=np.int32) % classes
    logs = log_softmax(scores.astype(float))
    assert _operations.cross_entropy(scores, gold) == pytest.approx(
        -logs[range(9), gold].sum(), abs=1e-3
    )
    np.testing.assert_allclose(scores, np.exp(logs) - np.eye(classes)[gold], atol=1e-5)


@pytest.mark.parametrize("classes", [1, 5, 16, 37])
def test_argmax_takes_the_first_of_equals(isa, classes):
    for scores in (normal(99, classes) - 9, np.rint(normal(99, classes)).clip(None, 0)):
        assert _operations.argmax(scores).tolist() == scores.argmax(axis=1).tolist()
    assert _operations.argmax(np.full((1, classes), np.nan, "f")).tolist() == [0]


def test_dropout(isa):
    bits = (np.arange(7000, dtype=np.uint32) + 5) * np.uint32(0x9E3779B1)
    bits = (bits ^ bits >> 15) * np.uint32(0x85EBCA77)
    bits = (bits ^ bits >> 13) * np.uint32(0xC2B2AE3D)
    x = np.ones((100, 70), "f")
    _operations.dropout(x, 0.25, 5)
    np.testing.assert_allclose(x.ravel(), (bits >= 1 << 30) / 0.75, rtol=1e-6)
    assert x.mean() == pytest.approx(1, abs=0.03)


def test_look_ups(isa):
    table, ids = normal(6, 21), np.array([[0, 5], [2, -1], [5, 5]], np.int32)
    chosen = np.eye(7)[ids].sum(axis=1)[:, :6]
    out, d_table = np.zeros((3, 21), "f"), np.zeros_like(table)
    _operations.add_rows(table, ids, out)
    _operations.scatter_rows(d_table, ids, out)
    np.testing.assert_allclose(out, chosen @ table, atol=1e-6)
    np.testing.assert_allclose(d_table, chosen.T @ out, atol=1e-5)


def test_adam(isa):
    weights, mean, square, rows = normal(5, 21), normal(5, 21, seed=1), normal(5, 21) ** 2, [3, 1]
    gradient, expected = normal(2, 21), weights.copy()
    first = 0.9 * mean[rows] + 0.1 * gradient / 2
    second = 0.98 * square[rows] + 0.02 * (gradient / 2) ** 2
    expected[rows] = 0.99 * weights[rows] - 0.1 * first / (np.sqrt(second) + 1e-3)
    step = {
        "rate": 0.1,
        "gradient_scale": 0.5,
        "beta1": 0.9,
        "beta2": 0.98,
        "epsilon": 1e-3,
        "keep": 0.99,
    }
    _operations.adam(weights, mean, square, gradient, np.array(rows, np.int32), step)
    for found, wanted in ((weights, expected), (mean[rows], first), (square[rows], second)):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("lengths", [[6, 3, 3, 1], [130, 2], [5] * 30 + [4] * 40 + [1] * 33])
def test_lstm(isa, reverse, lengths):
    bounds, recurrent = bounds_of(lengths), normal(19, 57) / 3
    x, weights, tokens = normal(11, 8), normal(8, 57) / 3, bounds[-1]
    rows = np.arange(tokens) % 11
    table, order = x @ weights, slice(None, None, -1 if reverse else 1)
    expected = np.vstack(
        [lstm(table[rows[a:b]][order], recurrent)[order] for a, b in itertools.pairwise(bounds)]
    )
    found, cells = np.empty((2, tokens, 19), "f")
    _lstm.forward(Matrix(recurrent), table[rows], bounds, reverse, found, cells)
    np.testing.assert_allclose(found, expected, atol=5e-4)


@pytest.mark.parametrize("n", [1, 2, 3, 7])
def test_span_probabilities_against_every_tree(isa, n):
    keys, bounds = normal(n + 1, 10), bounds_of([n])
    scores = _spans.score_spans(keys, bounds, Workspace())
    probabilities, log_partition = _spans.weigh_spans(scores, bounds, Workspace())
    trees = all_trees(0, n)
    totals = np.array(
        [sum(keys[i, :5] @ keys[j, 5:] for i, j in parents(tree)) for tree in trees], float
    )
    expected = np.zeros((n, n))
    for tree, probability in zip(trees, np.exp(log_softmax(totals)), strict=True):
        for start, end in tree:
            expected[end - start - 1, start] += probability
    assert log_partition == pytest.approx(np.logaddexp.reduce(totals), abs=1e-4)
    np.testing.assert_allclose(probabilities.reshape(n, n), expected, atol=1e-4)


def test_long_sentences_have_one_tree_of_probability(isa):
    bounds, space = bounds_of([53]), Workspace()
    for _ in range(2):  # the second time, in the block that it keeps
        space.take(4 * 53, 54).fill(np.nan)
        space.clear()
    scores = _spans.score_spans(normal(54, 8), bounds, space)
    probabilities, _ = _spans.weigh_spans(scores, bounds, space)
    np.testing.assert_allclose(probabilities[:53], 1, atol=2e-3)
    assert probabilities.sum() == pytest.approx(2 * 53 - 1, rel=1e-3)


def max_marginals(scores):
    """The score of the best tree that has each span. The arrays are indexed [width - 1, start]."""
    n = len(scores)
    splits = [
        ((row, start), (k, start), (row - 1 - k, start + k + 1))
        for row in range(1, n)
        for start in range(n - row)
        for k in range(row)
    ]
    inside, outside = np.full((2, n, n), -np.inf)
    inside[0], outside[n - 1, 0] = 0, 0
    for span, left, right in splits:
        inside[span] = max(inside[span], scores[span] + inside[left] + inside[right])
    for span, left, right in reversed(splits):
        for child, sibling in (left, right), (right, left):
            outside[child] = max(outside[child], outside[span] + scores[span] + inside[sibling])
    return inside + outside


def kept_spans(scores, floor):
    """Which spans of two or more words pruning keeps. Each must have a pair of children."""
    n = len(scores)
    kept = _spans.prune_spans(scores.ravel(), bounds_of([n]), floor, Workspace()).reshape(n, n)
    alive = (kept > _spans.NEVER) & (np.add.outer(range(n), range(n)) < n)
    assert alive[0].all() and alive[n - 1, 0] and np.array_equal(kept[alive], scores[alive])
    for row, start in zip(*np.nonzero(alive[1:]), strict=True):
        assert any(alive[k, start] and alive[row - k, start + k + 1] for k in range(row + 1))
    return alive[1:]


@pytest.mark.parametrize("n", [1, 2, 7, 16, 35])
@pytest.mark.parametrize("floor", [0, 0.01, 0.1])
def test_pruning_keeps_the_spans_of_likely_trees(isa, n, floor):
    scores = 3 * normal(n, n)
    best = max_marginals(scores)
    assert np.array_equal(kept_spans(scores, floor), np.exp(best - best[n - 1, 0])[1:] > floor)


def test_flat_scores_leave_one_best_tree():
    scores = 0.01 * normal(40, 40)
    best, kept = max_marginals(scores), kept_spans(scores, 0.1)
    assert kept.sum() == 39 and scores[1:][kept].sum() == pytest.approx(best[39, 0], abs=1e-5)
    assert kept_spans(0 * scores, 0.1).sum() == 39


def test_the_rbm_against_a_sum_over_all_hidden_states(isa):
    """The energy h M p + h V s, with biases, summed over the 32 states of five hidden units."""
    m, bias, v, prior, p = 3 * normal(6, 5), normal(5), 2 * normal(5, seed=1), 0.4, normal(200, 6)
    states = np.array(list(itertools.product([0, 1], repeat=5)))
    off, on = (
        np.logaddexp.reduce((p @ m + bias + s * v) @ states.T + s * prior, axis=1) for s in (0, 1)
    )
    rbm = {"rbm": Matrix(m, bias), "shift": v, "rbm_bias": prior, "rbm_weight": 1, "weight": 0}
    for squash, expected in ((False, on - off), (True, np.exp(on - np.logaddexp(on, off)))):
        scorer = Scorer([Matrix(normal(6, 6))] * 4, normal(6), squash=squash, **rbm)
        np.testing.assert_allclose(scorer(p), expected, atol=2e-4)


def fixed_point_twin(*parts):
    """The chart's 16-bit parent, in 1 / 4096."""
    a, b, c, d = (np.rint(part * np.float32(508)).clip(-32768, 32767) for part in parts)
    x = ((a + b).clip(-32768, 32767) + (c + d).clip(-32768, 32767)).astype(np.int64)
    t = np.minimum(np.abs(x), 2047) * 32
    both = t * (65535 - t) >> 16
    root = (65535 - t) * (65535 - (2 * both * both >> 16)) >> 16
    size = 65535 - ((root * root >> 16) ** 2 >> 16) >> 4
    return np.where(x < 0, -size - 1, size)


@pytest.mark.parametrize("width", [1, 21, 48, 100, 128, 1024])
def test_parents_and_their_scores_in_fixed_point(isa, width):
    pairs, weights = 200, normal(width)
    matrices = [Matrix(w / width**0.5, None, "int8") for w in normal(4, width, width)]
    words = np.rint(np.tanh(normal(400, width)) * 127)
    before, after = normal(3 * pairs, width, seed=1), normal(3 * pairs, width, seed=2)
    before[0], after[2], before[3] = 1e8, 0, -40
    _, vectors, scores = Chart().search(
        Scorer(matrices, weights, squash=False), words / 127, before, after, bounds_of([2] * pairs)
    )
    parts = [matrices[side].of_bytes(in_bytes(words[side::2]), 1 / 127) for side in (0, 1)]
    parts += [matrices[2](before[::3]), matrices[3](after[2::3])]
    exact = fixed_point_twin(*parts)
    # A part that falls on a half may round either way.
    errors = np.abs(vectors[::3] * 127 - (exact * 1016 + 16384 >> 15))
    assert errors.max() < 1.01 and errors.mean() < 1e-3
    np.testing.assert_allclose(vectors[::3], np.tanh(sum(parts)), atol=0.012)
    np.testing.assert_allclose(scores, exact / 4096 @ weights, atol=1e-4 * width + 5e-3)


def test_pairs_of_leaves_and_places_of_cells():
    leaves, edges, bounds = normal(4, 5), normal(2, 5), bounds_of([3, 1])
    pairs = np.empty((6, 10), "f")
    _spans.pair_leaves(leaves, edges, bounds, pairs)
    padded = [np.vstack([edges[0], own, edges[1]]) for own in np.split(leaves, [3])]
    assert np.array_equal(pairs, np.vstack([np.hstack([x[:-1], x[1:]]) for x in padded]))
    nodes = np.array([[0, 3, 0, 0], [1, 3, 2, 0], [2, 3, 2, 0], [0, 1, 0, 1]], np.int32)
    assert _spans.cells_of(nodes, bounds).tolist() == [6, 4, 2, 9]


def test_linking_nodes_to_their_parents():
    nodes = np.zeros((41, 4), np.int32)
    nodes[:, :2] = [span for i in range(20) for span in ((i, 21), (i, i + 1))] + [(20, 21)]
    link(nodes)
    assert nodes[:, 2].tolist() == [0, *[1, 2] * 20]
