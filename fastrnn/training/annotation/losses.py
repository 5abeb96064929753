"""The layers in floats, forward and backward. Each loss is a sum of softmax losses."""

from __future__ import annotations

import numpy as np

from fastrnn.annotation._arcs import ArcInputs
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.dependencies import Dependencies, arc_scorer, pair_ids
from fastrnn.annotation.shapes import MORPHOLOGY_ROWS, WORD_ROWS
from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Tensors
from fastrnn.nn import _operations
from fastrnn.nn.dense import Dense


def _hidden(sums: Floats, *lookups: tuple[Floats, Ints]) -> Floats:
    """The tanh of `sums` and some rows of some tables, in place."""
    for table, ids in lookups:
        _operations.add_rows(table, ids, sums)
    _operations.tanh(sums)
    return sums


def _classify(dense: Dense, x: Floats, gold: Ints, gradient: Gradient) -> tuple[float, Floats]:
    """The loss of a softmax layer, and the gradient of `x`. Rows whose class is -1 have neither."""
    known = np.flatnonzero(gold >= 0)
    if len(known) < len(gold):
        d_x = np.zeros_like(x)
        if not len(known):
            return 0.0, d_x
        loss, d_x[known] = _classify(dense, x[known], gold[known], gradient)
        return loss, d_x
    scores = dense.matrix(x)
    loss = _operations.cross_entropy(scores, gold)
    dense.learn(x, scores, gradient)
    return loss, dense.transposed(scores)


def dependency_loss(
    tensors: Tensors,
    precision: str,
    states: Floats,
    linked: LinkedTrees,
    gold: Dependencies,
    word_rows: Ints | None = None,
) -> tuple[float, Gradient]:
    """The loss of each word's head, of its relation to its gold head, and of its universal tag.

    `word_rows` are for a layer that has a table of spellings.
    """
    gradient: Gradient = {}
    first, second, relation, tag = (
        Dense(tensors, f"dependency.{name}", precision)
        for name in ("hidden", "parts", "relation", "tag")
    )
    context_ids, part_ids = linked.contexts(False), pair_ids(gold.heads)
    joint_ids = linked.joints(gold.heads)
    lookups = {"dependency.context": context_ids}
    if word_rows is not None:
        lookups[WORD_ROWS] = word_rows
    hidden = _hidden(first.matrix(states), *((tensors[name], ids) for name, ids in lookups.items()))
    parts = second.matrix(hidden)
    arcs, branch_ids = arc_scorer(tensors, parts, linked)
    pairs = _hidden(
        np.zeros((len(parts), len(relation.weights)), np.float32),
        (parts.reshape(4 * len(parts), -1), part_ids),
        (tensors["dependency.joints"], joint_ids),
    )

    d_parts, d_branches = np.zeros_like(parts), np.zeros((linked.size, 4), np.float32)
    d_distance, d_root, d_siblings = (
        np.zeros_like(tensors[f"dependency.{name}"]) for name in ("distance", "root", "siblings")
    )
    head_loss = arcs.loss(
        gold.heads, ArcInputs(d_parts, d_distance, d_root, d_siblings, d_branches)
    )
    relation_loss, d_pairs = _classify(relation, pairs, gold.relations, gradient)
    _operations.tanh_backward(d_pairs, pairs)
    _operations.scatter_rows(d_parts.reshape(4 * len(parts), -1), part_ids, d_pairs)
    tag_loss, d_hidden = _classify(tag, hidden, gold.universal_tags, gradient)
    second.backward(hidden, d_parts, gradient, d_hidden)
    _operations.tanh_backward(d_hidden, hidden)
    first.learn(states, d_hidden, gradient)

    used = np.flatnonzero(d_siblings).astype(np.int32)
    gradient["dependency.distance"], gradient["dependency.root"] = d_distance, d_root
    gradient["dependency.siblings"] = Rows(used[:, None], d_siblings[used])
    gradient["dependency.branches"] = Rows(branch_ids, d_branches)
    gradient["dependency.joints"] = Rows(joint_ids, d_pairs)
    gradient |= {name: Rows(ids, d_hidden) for name, ids in lookups.items()}
    return head_loss + relation_loss + tag_loss, gradient


def morphology_loss(
    tensors: Tensors, precision: str, states: Floats, rows: Ints, gold: Ints
) -> tuple[float, Gradient]:
    """The loss of each word's analysis, from its `Spellings.morphology_rows`."""
    gradient: Gradient = {}
    first, last = (Dense(tensors, f"morphology.{x}", precision) for x in ("hidden", "analysis"))
    hidden = _hidden(first.matrix(states), (tensors[MORPHOLOGY_ROWS], rows))
    loss, d_hidden = _classify(last, hidden, gold, gradient)
    _operations.tanh_backward(d_hidden, hidden)
    first.learn(states, d_hidden, gradient)
    gradient[MORPHOLOGY_ROWS] = Rows(rows, d_hidden)
    return loss, gradient


def function_loss(
    tensors: Tensors, precision: str, states: Floats, linked: LinkedTrees, gold: Ints
) -> tuple[float, Gradient]:
    """The loss of each phrase's class. `gold` has -1 for a phrase that is left out."""
    gradient: Gradient = {}
    first, last = (Dense(tensors, f"function.{name}", precision) for name in ("words", "tags"))
    words = first.matrix(states).reshape(-1, len(last.weights))
    (word_ids, spelling_ids), context_ids = linked.phrase_words(), linked.contexts(True)
    hidden = _hidden(
        np.zeros((len(word_ids), words.shape[1]), np.float32),
        (words, word_ids),
        (tensors["function.spellings"], spelling_ids),
        (tensors["function.context"], context_ids),
    )

    loss, d_hidden = _classify(last, hidden, gold, gradient)
    _operations.tanh_backward(d_hidden, hidden)
    d_words = np.zeros_like(words)
    _operations.scatter_rows(d_words, word_ids, d_hidden)
    first.learn(states, d_words.reshape(len(states), -1), gradient)
    gradient["function.spellings"] = Rows(spelling_ids, d_hidden)
    gradient["function.context"] = Rows(context_ids, d_hidden)
    return loss, gradient
