"""The chart model in plain float64 NumPy, a sentence at a time, and small models to try it on."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np

from fastrnn.chart.model import ChartModel
from fastrnn.training.chart.corpus import Corpus, Examples
from fastrnn.training.chart.initial import initial_model
from fastrnn.training.learner import Job
from fastrnn.training.recipes import RECIPES
from fastrnn.tree import forest_of

TINY = {"word_width": 7, "lstm_width": 19, "layers": 2, "width": 21}


def random_model(recipe, trees, **changes):
    """A small model with no tensor near zero, and the trees in its numbers."""
    extra = (
        {"buckets": 23, "key_width": 5, "leaf_width": 26}
        if recipe == "default"
        else {"squash": True}
    )
    groups = RECIPES[recipe].configured(TINY | extra | changes, False, None)
    trees = forest_of(trees)
    corpus, rng = Corpus(trees), np.random.default_rng(1)
    file = initial_model(corpus, Job(trees, trees, groups))
    noisy = {n: x + rng.normal(0, 0.2, x.shape).astype("f") for n, x in file.tensors.items()}
    model = ChartModel(replace(file, tensors=noisy))
    return model, Examples(corpus, model)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x):
    return x - np.logaddexp.reduce(x, axis=-1, keepdims=True)


def lstm(input_gates, recurrent):
    hidden = cell = np.zeros(len(recurrent))
    outputs = []
    for gates in input_gates:
        forget, output, candidate = np.split(gates + hidden @ recurrent, 3)
        cell = sigmoid(forget) * cell + (1 - sigmoid(forget)) * np.tanh(candidate)
        hidden = sigmoid(output) * np.tanh(cell)
        outputs.append(hidden)
    return np.array(outputs)


@cache
def all_trees(start, end):
    """Every binary tree over a span, as its (start, end) pairs in preorder."""
    if end - start == 1:
        return [((start, end),)]
    return [
        ((start, end), *left, *right)
        for split in range(start + 1, end)
        for left in all_trees(start, split)
        for right in all_trees(split, end)
    ]


def parents(tree):
    return [span for span in tree if span[1] - span[0] > 1]


class Sentence:
    """One sentence under a model."""

    def __init__(self, architecture, tensors, features, hints=None):
        self.a, self.t = architecture, {name: x.astype(float) for name, x in tensors.items()}
        t, self.n = self.t, len(features)
        words = t["words"][features[:, 0]]
        if self.a.buckets:
            words = words + t["affixes"][features[:, 1:]].sum(axis=1)
        if hints is not None:
            words = words + t["hints"][hints] * (hints >= 0)[:, None]
        self.leaves = self.window(words) if self.a.encoder == "window" else self.bilstm(words)

    def dense(self, name, x):
        return x @ self.t[name] + self.t.get(name + ".bias", 0)

    def window(self, words):
        previous, own, following = np.split(self.dense("window", words), 3, axis=1)
        first, last = self.t["window.edges"]
        return np.tanh(np.vstack([first, previous[:-1]]) + own + np.vstack([following[1:], last]))

    def bilstm(self, x):
        total = 0
        for layer in range(self.a.layers):
            forward, backward = np.split(self.dense(f"lstm.{layer}", x), 2, axis=1)
            forward = lstm(forward, self.t[f"lstm.{layer}.forward"])
            backward = lstm(backward[::-1], self.t[f"lstm.{layer}.backward"])[::-1]
            x = total = total + np.hstack([forward, backward])
        return np.tanh(self.dense("leaf", x))

    def pair(self, boundary):
        return np.vstack([self.t["edges"][0], self.leaves, self.t["edges"][1]])[boundary:][:2]

    def span_score(self, start, end):
        if not self.a.key_width:
            return 0
        opening, closing = (self.dense("keys", self.pair(b).ravel()) for b in (start, end))
        return opening[: self.a.key_width] @ closing[self.a.key_width :]

    def vectors(self, tree):
        """Each span's vector, and each span's parent."""
        vectors, above = {}, {tree[0]: tree[0]}
        for row, (start, end) in reversed(list(enumerate(tree))):
            if end - start == 1:
                vectors[start, end] = self.leaves[start, : self.a.width]
                continue
            children = [tree[row + 1], (tree[row + 1][1], end)]
            above |= dict.fromkeys(children, (start, end))
            before, after = self.pair(start), self.pair(end)
            if not self.a.wide_context:
                before, after = before[0], after[1]
            vectors[start, end] = np.tanh(
                self.dense("children", np.concatenate([vectors[child] for child in children]))
                + self.dense("before", before.ravel())
                + self.dense("after", after.ravel())
            )
        return vectors, above

    def rbm_odds(self, vector):
        """Log P(s = 1 | p) / P(s = 0 | p), by summing exp(energy) over every hidden state."""
        states = np.array([*product((0, 1), repeat=self.a.rbm_units)])
        off = states @ self.dense("rbm", vector)
        on = off + states @ self.t["rbm.shift"] + self.t["rbm.prior"][0]
        return np.logaddexp.reduce(on) - np.logaddexp.reduce(off)

    def node_scores(self, tree, squash=False, rbm=False):
        vectors, _ = self.vectors(tree)
        f = sigmoid if squash else float

        def own(vector):
            linear = f(vector @ self.t["score"])
            if not rbm:
                return linear
            return self.a.network_weight * linear + self.a.rbm_weight * f(self.rbm_odds(vector))

        return {span: own(vectors[span]) + self.span_score(*span) for span in parents(tree)}

    def score(self, tree, rbm=False):
        return sum(self.node_scores(tree, self.a.squash, rbm).values())

    def loss(self, objective, tags, gold, chains, rival):
        vectors, above = self.vectors(gold)
        loss = -log_softmax(self.dense("tag", self.leaves))[np.arange(self.n), tags].sum()
        for span, chain in zip(gold, chains, strict=True):
            seen = [vectors[span], vectors[above[span]]][: 1 + self.a.label_context]
            loss -= log_softmax(self.dense("chain", np.concatenate(seen)))[chain]
        if self.a.key_width:
            cheap = {(i, j): self.span_score(i, j) for j in range(self.n + 1) for i in range(j - 1)}
            totals = [sum(cheap[s] for s in parents(tree)) for tree in all_trees(0, self.n)]
            loss += np.logaddexp.reduce(totals) - sum(cheap[span] for span in parents(gold))
        activations = [self.leaves, *(vectors[span] for span in gold)]
        if self.a.key_width:
            activations += [self.dense("keys", self.pair(b).ravel()) for b in range(self.n + 1)]
        loss += objective.activation_decay / 2 * sum((x**2).sum() for x in activations)
        wrong = [v for span, v in self.node_scores(rival).items() if span not in gold]
        missed = [v for span, v in self.node_scores(gold).items() if span not in rival]
        lead, margin = sum(wrong) - sum(missed), objective.margin
        if objective.every_node:
            lead, margin = (
                self.score(rival) - self.score(gold),
                margin / (10 if self.a.squash else 1),
            )
        lead += margin * len(wrong)
        return loss + objective.tree_weight * (max(0, lead) if objective.hinge else lead)
