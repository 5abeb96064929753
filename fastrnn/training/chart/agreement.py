"""Learns the costs of joint decoding from a treebank. `chart/_agreement.pyx` applies them.

Only what the treebank almost never has gets a cost, and no cost is infinite. So nearly every tree
pays nothing, and the network can still choose a rare shape, such as a gapped verb, when it is sure.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.chart.model import ChartModel, Inventory
from fastrnn.forest.forest import Forest, find_parents
from fastrnn.modelfile import Model

MOST_TREES = 60_000  # more than these add little, and take memory
# A child costs WEIGHT for each unit by which its negative pointwise mutual information with its
# parent exceeds RARE_CHILD. A phrase with no head costs the same for each unit by which its
# surprisal exceeds RARE_HEADLESS.
WEIGHT, RARE_CHILD, RARE_HEADLESS = 0.75, 3.5, 3.0
SMOOTHING = 1.0  # is added to each count
# A child can head its parent if it is the only head in this share of the phrases that have it.
HEAD_SHARE = 0.05


class Children(NamedTuple):
    """Every node of some trees but their roots. Each array has the shape (nodes,)."""

    phrases: Ints  # the parent's row in the forest
    parents: Ints  # the parent's label, counted from the first label; the last is the root's
    names: Ints  # the node's own label or tag
    places: Ints  # 1 for a first child, plus 2 for a last one


def children_of(forest: Forest, inventory: Inventory) -> Children:
    """The nodes whose own name and whose parent's are both in the inventory."""
    label_ids = {label: number for number, label in enumerate(inventory.labels)}
    labels = np.array([label_ids.get(name, -1) for name in forest.names], np.int32)[forest.labels]
    tags = np.array([inventory.tag_ids.get(name, -1) for name in forest.names], np.int32)
    as_parents = np.where(forest.parents < 0, np.int32(len(label_ids)), labels)
    above = find_parents(forest.token_bounds, forest.phrase_bounds, forest.starts, forest.ends)[1]
    token_trees = forest.token_trees()
    positions = np.arange(len(token_trees), dtype=np.int32) - forest.token_bounds[token_trees]
    parents = np.concatenate([forest.parents, above])
    rows = parents + forest.phrase_bounds[np.concatenate([forest.phrase_trees(), token_trees])]
    names = np.concatenate(
        [np.where(labels < 0, -1, labels + len(inventory.tags)), tags[forest.tags]]
    )
    is_first = np.concatenate([forest.starts, positions]) == forest.starts[rows]
    is_last = np.concatenate([forest.ends, positions + 1]) == forest.ends[rows]
    known = (parents >= 0) & (names >= 0) & (as_parents[rows] >= 0)
    columns = rows, as_parents[rows], names, is_first + 2 * is_last
    return Children(*(column[known].astype(np.int32) for column in columns))


def _child_costs(counts: NDArray[np.int64]) -> Floats:
    """The costs for counts of shape (parents, names, places)."""
    shares = counts.sum(axis=0) / np.maximum(counts.sum(axis=(0, 1)), 1)
    expected = counts.sum(axis=1, keepdims=True) * shares
    rarity = np.log((expected + SMOOTHING) / (counts + SMOOTHING))
    return np.asarray(WEIGHT * np.maximum(rarity - RARE_CHILD, 0), np.float32)


def _heads(phrases: Ints, names: Ints) -> tuple[Ints, float]:
    """The names that head the phrases with one label, and the cost of having none of them.

    All start as heads. The one that is least often a phrase's only head is dropped, and so on.
    """
    present, columns = np.unique(names, return_inverse=True)
    rows = np.unique(phrases, return_inverse=True)[1]
    has = np.zeros((rows.max() + 1, len(present)), bool)
    has[rows, columns] = True
    _, firsts, counts = np.unique(
        np.packbits(has, axis=1), axis=0, return_index=True, return_counts=True
    )
    has, is_head = has[firsts], np.ones(len(present), bool)
    while True:
        heads = (has & is_head).sum(axis=1)
        alone = np.where(is_head, (counts * (heads == 1)) @ has / (counts @ has), np.inf)
        if alone.min() >= HEAD_SHARE:
            break
        is_head[alone.argmin()] = False
    surprisal = np.log((counts.sum() + SMOOTHING) / (counts @ (heads == 0) + SMOOTHING))
    return present[is_head], WEIGHT * max(float(surprisal) - RARE_HEADLESS, 0)


def learn_costs(trees: Forest, inventory: Inventory) -> Tensors:
    """The three tensors of `AgreementCosts`."""
    sample = trees.take(np.arange(0, len(trees), 1 + len(trees) // MOST_TREES))
    children = children_of(sample, inventory)
    shape = len(inventory.labels) + 1, len(inventory.names), 4
    counts = np.bincount(np.ravel_multi_index(children[1:], shape), minlength=np.prod(shape))
    heads, headless = np.zeros(shape[:2], np.float32), np.zeros(shape[0], np.float32)
    for parent in np.unique(children.parents):
        own = children.parents == parent
        names, headless[parent] = _heads(children.phrases[own], children.names[own])
        heads[parent, names] = 1
    return {
        "agreement.children": _child_costs(counts.reshape(shape)),
        "agreement.heads": heads,
        "agreement.headless": headless,
    }


def inherit_costs(old: ChartModel, trees: Forest, inventory: Inventory) -> Tensors:
    """A model's costs for a larger inventory, without those that would contradict the new trees.

    A small treebank cannot show what is rare, so it only lifts costs: those of the children that
    it has, and those of the headless phrases that it has.
    """
    before, tags = old.inventory, len(inventory.tags)
    names = [inventory.tag_ids[tag] for tag in before.tags]
    names += [tags + inventory.labels.index(label) for label in before.labels]
    parents = [*(name - tags for name in names[len(before.tags) :]), len(inventory.labels)]
    costs = learn_costs(trees, inventory)
    children, heads, headless = (np.zeros_like(x) for x in costs.values())
    children[np.ix_(parents, names)] = old.tensors["agreement.children"]
    heads[np.ix_(parents, names)] = old.tensors["agreement.heads"]
    headless[parents] = old.tensors["agreement.headless"]
    seen = children_of(trees, inventory)
    children[seen[1:]] = np.minimum(children, costs["agreement.children"])[seen[1:]]
    is_headless = np.bincount(seen.phrases, heads[seen.parents, seen.names])[seen.phrases] == 0
    lifted = seen.parents[is_headless], seen.names[is_headless]
    heads[lifted] = costs["agreement.heads"][lifted]
    return dict(zip(costs, (children, heads, headless), strict=True))


def with_joint_decoding(model: Model, trees: Forest) -> Model:
    """A chart model with costs that are learned afresh from these trees."""
    tensors = model.tensors | learn_costs(trees, ChartModel(model).inventory)
    return replace(model, tensors=tensors, settings=model.settings | {"joint_decoding": True})
