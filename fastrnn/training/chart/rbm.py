"""The `rbm` recipe: the discriminative RBM of Billingsley and Curran (2012), section 4.2.

The network is frozen. At each step the chart is searched with the RBM's own score, and the RBM
learns to prefer the gold trees to what it found. `chart.scores` has its arithmetic.
"""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import dataclass, replace

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Tensors, bounds_of
from fastrnn.base.settings import setting
from fastrnn.chart._spans import prune_spans
from fastrnn.chart.model import KIND, Architecture, ChartModel
from fastrnn.chart.network import Context, Network, State, is_parent
from fastrnn.chart.scores import rbm_odds, sigmoid
from fastrnn.modelfile import Model
from fastrnn.pipeline import Options
from fastrnn.training.chart.corpus import Corpus, Examples
from fastrnn.training.chart.noise import Noise, NoisyExamples
from fastrnn.training.chart.rivals import (
    SPAN_THRESHOLD,
    RivalTrees,
    margin_loss,
    pair_with_rivals,
    rival_trees,
)
from fastrnn.training.chart.states import States
from fastrnn.training.learner import Data, Indices, Job, Learner, Recipe
from fastrnn.training.optimizer import Schedule
from fastrnn.treebanks import evaluate

# The RBM's share of the score, as tried on dev. The paper's is the first: the RBM alone.
SHARES = (1.0, 0.5, 0.25, 0.1)
# Pretraining, and the spread of the scores, are taken from the gold parents of so many tokens.
SAMPLE_TOKENS, TOKENS_AT_ONCE = 20000, 2000
# Beyond this distance from zero, softplus is linear or zero to the precision of a float.
SATURATED = 16


@dataclass(frozen=True)
class RbmSettings:
    """The settings of the RBM."""

    units: int = setting(64, "hidden units; one alone is a linear scorer", 1, 1024)
    criterion: str = setting(
        "likelihood",
        "gold trees must win by a margin, or each span must be judged rightly",
        choices=("margin", "likelihood"),
    )
    own_rivals: bool = setting(False, "rivals are found by the RBM's score, not the network's")
    rival_beam: int = setting(1, "the beam of the search for rivals", 1, 64)
    margin: float = setting(
        0.3, "for each wrong span, in standard deviations of the gold parents' scores", 0, 100
    )
    pretraining: int = setting(3, "passes of generative training that come first", 0, 1000)
    most_tokens: int = setting(500_000, "train on at most this many tokens", 1, 10**9)


def loss_and_gradient(
    tensors: Tensors,
    paired: RivalTrees,
    vectors: Floats,
    span_scores: Floats | None,
    margin: float | None,
    squash: bool,
) -> tuple[float, Gradient]:
    """The margin loss of whole trees or, with no margin, -log P(s | p) for each parent."""
    parents = is_parent(paired.nodes)
    rbm = rbm_odds(tensors, vectors[parents] @ tensors["rbm"])
    if margin is None:
        wrong = (paired.is_rival & paired.differs)[parents]
        counted = wrong | ~paired.is_rival[parents]
        loss = float((np.logaddexp(0, rbm.odds) - rbm.odds * ~wrong) @ counted)
        d_odds = (sigmoid(rbm.odds) - ~wrong) * counted
    else:
        own = sigmoid(rbm.odds) if squash else rbm.odds
        scores = np.zeros(len(parents), own.dtype)
        scores[parents] = own
        if span_scores is not None:
            scores += span_scores[paired.cells]
        loss, d_scores = margin_loss(paired, scores, margin)
        d_odds = d_scores[parents] * (own * (1 - own) if squash else 1)
    d_inputs = d_odds[:, None] * rbm.by_input
    return loss, {
        "rbm": vectors[parents].T @ d_inputs,
        "rbm.bias": d_inputs.sum(axis=0),
        "rbm.shift": d_odds @ rbm.by_shift,
        "rbm.prior": d_odds.sum(keepdims=True),
    }


def _hidden_units(sample: Floats, rbm_settings: RbmSettings, seed: int) -> tuple[Floats, Floats]:
    """M and b: random, or by contrastive divergence with values in (-1, 1) as probabilities."""
    if not rbm_settings.pretraining:
        shape = sample.shape[1], rbm_settings.units
        weights = np.random.default_rng(seed).standard_normal(shape, np.float32)
        # Each unit's input starts with a mean of 0 and a standard deviation of about 2.
        weights *= 2 / (1e-6 + (sample @ weights).std(axis=0).clip(0.1))
        return weights, -sample.mean(axis=0) @ weights
    from sklearn.neural_network import BernoulliRBM

    rbm = BernoulliRBM(
        rbm_settings.units,
        learning_rate=0.05,
        batch_size=32,
        n_iter=rbm_settings.pretraining,
        random_state=seed,
    ).fit((sample + 1) / 2)
    weights = np.ascontiguousarray(rbm.components_.T / 2, np.float32)
    return weights, (rbm.intercept_hidden_ + weights.sum(axis=0)).astype(np.float32)


def initial_rbm(score: Floats, sample: Floats, rbm_settings: RbmSettings, seed: int) -> Tensors:
    """An RBM whose log odds are the network's R p, given R and a sample of parents.

    Its first unit is always off when s = 0 and always on when s = 1, which makes it linear. The
    others start with V = 0, and so add nothing.
    """
    weights, bias = _hidden_units(sample, rbm_settings, seed)
    reach = np.abs(score).sum() + np.float32(SATURATED)
    shift = np.zeros(rbm_settings.units, np.float32)
    weights[:, 0], bias[0], shift[0] = score, -reach, 2 * reach
    return {"rbm": weights, "rbm.bias": bias, "rbm.shift": shift, "rbm.prior": -reach[None]}


def _with_share(model: Model, share: float) -> Model:
    mix = {"network_weight": 1 - share, "rbm_weight": share}
    return replace(model, settings=model.settings | mix)


class RbmLearner(Learner):
    """Trains the RBM alone."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert job.start is not None
        start, self.states = ChartModel(job.start), States()
        self.rbm_settings: RbmSettings = job.settings[RbmSettings]
        self.corpus = Corpus(job.trees)
        self.examples = Examples(self.corpus, start)
        self.noisy = NoisyExamples(self.examples, job.settings[Noise])
        self.network = Network(start, "int8")

        shuffled = np.random.default_rng(job.seed).permutation(len(self.corpus.lengths))
        shuffled = shuffled[self.corpus.lengths[shuffled] > 1]
        if not len(shuffled):
            raise start.file.refuse("an RBM needs trees of two words or more")
        before = bounds_of(self.corpus.lengths[shuffled])[:-1]
        self.sentences = shuffled[before < self.rbm_settings.most_tokens]
        self.lengths = self.corpus.lengths[self.sentences]

        sample = self._gold_parents(shuffled[before < SAMPLE_TOKENS])
        # Models differ a hundredfold in the size of their scores, so the margin follows them.
        self.margin = self.rbm_settings.margin * float(self.network.scorer()(sample).std())
        rbm = initial_rbm(start.tensors["score"], sample, self.rbm_settings, job.seed)
        settings = job.start.settings | {"rbm_units": self.rbm_settings.units}
        model = replace(job.start, tensors=job.start.tensors | rbm, settings=settings)
        self.model = _with_share(model, 1.0)
        self.checked = ChartModel(self.model)
        self.architecture = self.checked.architecture

    def _gold_parents(self, sentences: Indices) -> Floats:
        """The vectors of these sentences' gold parents: shape (parents, width)."""
        found, lengths = [], self.corpus.lengths
        sentences = sentences[np.argsort(-lengths[sentences], kind="stable")]
        groups = min(len(sentences), 1 + lengths[sentences].sum() // TOKENS_AT_ONCE)
        for group in np.array_split(sentences, groups):
            with self.states.borrow() as state:
                batch = self.examples.batch(group)
                context = self.network.forward(batch.words, state.space)
                vectors = self.network.compose(context, batch.nodes, state.space).vectors
                found.append(vectors[is_parent(batch.nodes)])
        return np.concatenate(found)

    def _pruned(self, context: Context, state: State) -> Floats | None:
        if context.span_scores is None:
            return None
        return prune_spans(context.span_scores, context.bounds, SPAN_THRESHOLD, state.space)

    def begin_step(self, pool: Executor) -> None:
        """Pack the RBM as it now is."""
        network = Network(self.checked, "int8")
        self.scorer = network.scorer(rbm=self.rbm_settings.own_rivals)

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        rbm_settings, tensors = self.rbm_settings, self.model.tensors
        batch = self.noisy.batch(self.sentences[examples], rng)
        with self.states.borrow() as state:
            context = self.network.forward(batch.words, state.space)
            pruned = self._pruned(context, state)
            rivals = rival_trees(
                self.scorer,
                context,
                batch.nodes,
                pruned,
                state,
                margin=self.margin,
                beam=rbm_settings.rival_beam,
            )
            paired = pair_with_rivals(context, batch.nodes, rivals)
            vectors = self.network.compose(context, paired.nodes, state.space).vectors
            margin = self.margin if rbm_settings.criterion == "margin" else None
            return loss_and_gradient(
                tensors, paired, vectors, context.span_scores, margin, self.architecture.squash
            )

    def options(self) -> Options:
        return Options(rbm=True)

    def binarized(self) -> bool:
        return self.architecture.follows_paper

    def finish(self, model: Model) -> Model:
        """Choose on dev how the RBM's score and the network's are mixed."""
        dev, binarized, tried = self.job.dev, self.binarized(), []
        for share in SHARES:
            mixed = _with_share(model, share)
            f1 = evaluate(dev, self.parse(mixed, dev), binarized=binarized).f1
            self.job.say(f"Network {1 - share:g}, RBM {share:g}: dev F1 {f1:.2f}")
            tried.append((f1, mixed))
        f1, best = max(tried, key=lambda pair: pair[0])
        assert self.job.start is not None
        about = {name: model.provenance[name] for name in ("corpora", "seed", "pass", "settings")}
        about["dev_binarized_f1" if binarized else "dev_f1"] = f1
        return replace(best, provenance=self.job.start.provenance | {"rbm": about})


RBM = Recipe(
    RbmLearner,
    (
        RbmSettings(criterion="margin", own_rivals=True, margin=1.0, pretraining=0),
        Noise(word_dropout=1.0, recase=0.0, hints=0.0),
        Schedule(rate=0.006, decay=0.3, weight_decay=0.0, average=0.5),
        Data(),
    ),
    KIND,
    Architecture,
    needs_start=True,
)
