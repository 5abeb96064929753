"""Batches for small chart models, and the check of a gradient by finite differences."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from fastrnn.base.arrays import Rows
from fastrnn.chart.model import ChartModel
from fastrnn.chart.network import END, SENTENCE, START, UP
from fastrnn.nn.workspace import Workspace
from support.chart_twin import Sentence, random_model


def setting_for(recipe, sample, lengths, **changes):
    """A model, a batch of sentences with these lengths, and the twin of each."""
    trees = [next(tree for tree in sample if tree.end == n) for n in lengths]
    model, corpus = random_model(recipe, trees, **changes)
    batch = corpus.batch(np.arange(len(trees)))
    return model, batch, twins_of(model.architecture, model.tensors, batch)


def twins_of(architecture, tensors, batch):
    return [
        Sentence(
            architecture,
            tensors,
            batch.words.features[a:b],
            None if batch.words.hints is None else batch.words.hints[a:b],
        )
        for a, b in itertools.pairwise(batch.words.bounds)
    ]


def context_of(network, batch):
    return network.forward(batch.words, Workspace())


def trees_in(nodes, sentence):
    own = nodes[nodes[:, SENTENCE] == sentence]
    trees = np.split(own[:, [START, END]], np.flatnonzero(own[:, UP] == 0))[1:]
    return [tuple(map(tuple, tree.tolist())) for tree in trees]


def dense(gradient, like):
    if not isinstance(gradient, Rows):
        return gradient
    table = np.zeros((len(like) + 1, like.shape[1]))
    for column in gradient.ids.T:
        np.add.at(table, column, gradient.values)
    return table[:-1]


def check_gradient(loss_of, tensors, gradient, step, tolerance):
    """Finite differences along a direction that is half random and half the gradient's own."""
    rng = np.random.default_rng(0)
    for name in gradient:
        found = dense(gradient[name], tensors[name])
        assert found.any(), name
        direction = sum(x / np.linalg.norm(x) for x in (rng.standard_normal(found.shape), found))
        high, low = (
            loss_of(tensors | {name: tensors[name] + s * direction}) for s in (step, -step)
        )
        assert (found * direction).sum() == pytest.approx(
            (high - low) / (2 * step), rel=tolerance
        ), name


def with_rbm(model, network_weight, rbm_weight):
    """The model with a random RBM."""
    rng, width = np.random.default_rng(0), model.architecture.width
    shapes = {"rbm": (width, 4), "rbm.bias": (4,), "rbm.shift": (4,), "rbm.prior": (1,)}
    tensors = {name: rng.standard_normal(shape, np.float32) / 2 for name, shape in shapes.items()}
    settings = {"rbm_units": 4, "network_weight": network_weight, "rbm_weight": rbm_weight}
    file = model.file
    return ChartModel(
        replace(file, tensors=file.tensors | tensors, settings=file.settings | settings)
    )
