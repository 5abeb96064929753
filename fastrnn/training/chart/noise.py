"""Noise: training sentences are varied, so that the model copes with text as people type it."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.settings import setting
from fastrnn.chart.model import Chain, Inventory, is_phrase
from fastrnn.chart.network import END, SENTENCE, START, UP, is_parent
from fastrnn.encoders.interface import Words
from fastrnn.text.spelling import plain_form
from fastrnn.training.chart import misspelling, run_ons
from fastrnn.training.chart.batch import TrainingBatch, linked_nodes
from fastrnn.training.chart.corpus import Case, Examples, word_features
from fastrnn.training.learner import Indices

STOPS, ARTICLES = (".", "?", "!"), ("a", "an", "the")
LONGEST_HEADLINE, TITLE_CASE_SHARE = 16, 0.25
# A run-on joins up to so many sentences, each of up to so many tokens.
MOST_CLAUSES, LONGEST_CLAUSE = 4, 28
# The shares of run-ons that have commas between their clauses, that keep their capitals, and that
# end in a stop.
COMMA_SHARE, CAPITALS_SHARE, FINAL_STOP_SHARE = 0.25, 0.2, 0.5


@dataclass(frozen=True)
class Noise:
    """The settings of how training sentences are varied."""

    word_dropout: float = setting(
        1.0, "a word seen n times is shown as unknown with probability a / (a + n)", 0, 1e6
    )
    recase: float = setting(0.1, "share of sentences shown in capitals or in lower case")
    drop_stops: float = setting(0.0, "share of sentences shown without their final . ? or !")
    headlines: float = setting(0.0, "share of short sentences shown with no stop and no articles")
    run_ons: float = setting(0.0, "share of sentences run together with others, without stops")
    drop_apostrophes: float = setting(0.0, "share of sentences shown without their apostrophes")
    typos: float = setting(0.0, "share of words shown with a typing error")
    hints: float = setting(0.05, "share of sentences shown with their tags, so that tags can steer")
    swaps: float = setting(0.0, "share of those sentences' words that random ones stand in for")


def _merged_chain(upper: Chain, lower: Chain, lower_is_word: bool) -> Chain:
    """The chain of a node that takes the place of its parent."""
    if not is_phrase(upper):
        return lower if is_phrase(lower) or lower_is_word else upper
    if not is_phrase(lower):
        return upper
    return upper + lower[upper[-1] == lower[0] :]  # an NP over nothing but an NP is one NP


def without_words(
    batch: TrainingBatch, unwanted: NDArray[np.bool_], inventory: Inventory
) -> TrainingBatch:
    """The batch, in the same order, without some tokens. Each one's sibling replaces its parent.

    A token stays if it is a phrase or a sentence by itself, if its sibling has gone, or if the
    tree without it would have a unary chain that the model lacks.
    """
    nodes, chains, has_children = batch.nodes, batch.chains.copy(), is_parent(batch.nodes)
    leaves, kept = np.flatnonzero(~has_children), np.ones(len(nodes), bool)
    leaving = leaves[unwanted & (nodes[leaves, UP] > 0)]
    # From the top down, so that a chain is handed on through every parent that goes.
    for parent, leaf in sorted(
        zip((leaving - nodes[leaving, UP]).tolist(), leaving.tolist(), strict=True)
    ):
        sibling = parent + (2 if leaf == parent + 1 else 1)
        upper, lower = inventory.chains[chains[parent]], inventory.chains[chains[sibling]]
        merged = inventory.chain_ids.get(_merged_chain(upper, lower, not has_children[sibling]))
        if merged is not None and kept[parent] and not chains[leaf]:
            chains[sibling], kept[parent], kept[leaf] = merged, False, False

    old_bounds = batch.words.bounds
    kept_before = bounds_of(kept[leaves])  # for each token, how many that stay come before it
    lengths = np.diff(kept_before[old_bounds])
    tokens, rows = np.flatnonzero(kept[leaves]), np.flatnonzero(kept)
    first = old_bounds[nodes[rows, SENTENCE]]
    starts, ends = (kept_before[first + nodes[rows, x]] - kept_before[first] for x in (START, END))
    hints = batch.words.hints
    return TrainingBatch(
        Words(
            bounds_of(lengths),
            batch.words.features[tokens],
            None if hints is None else hints[tokens],
        ),
        batch.word_ids[tokens],
        batch.tags[tokens],
        linked_nodes(starts, ends, lengths),
        chains[rows],
    )


class RunOnMaker:
    """Joins sentences as a writer does who leaves out stops, or puts commas in their place."""

    def __init__(self, examples: Examples, is_stop: NDArray[np.bool_]) -> None:
        corpus, inventory = examples.corpus, examples.inventory
        self.examples = examples
        self.roots = examples.chains[corpus.chain_ids[corpus.node_bounds[:-1]]]
        # Only whole sentences are joined, and the commonest label of those goes over them.
        self.is_clause = is_stop[corpus.word_ids[corpus.bounds[1:] - 1]]
        self.is_clause &= (corpus.lengths > 2) & (corpus.lengths <= LONGEST_CLAUSE)
        self.is_clause &= self.roots >= inventory.first_phrase
        self.clauses = np.flatnonzero(self.is_clause)
        self.root = int(np.bincount(self.roots[self.clauses], minlength=1).argmax())
        self.inner = inventory.chain_ids.get(("!" + "".join(inventory.chains[self.root][-1:]),), 0)
        self.comma, self.stop = self._mark(","), self._mark(".")
        # A word loses its capital in mid-sentence if it is mostly written so there.
        counts = np.bincount(
            np.delete(corpus.word_ids, corpus.bounds[:-1]), None, len(corpus.words)
        )
        inside = dict(zip(corpus.words, counts.tolist(), strict=True))
        self.is_lower = np.array([inside.get(word.lower(), 0) >= inside[word] for word in inside])

    def _mark(self, word: str) -> run_ons.Sentence | None:
        """A punctuation mark with its commonest tag, if the corpus has it."""
        examples, corpus = self.examples, self.examples.corpus
        if word not in corpus.words:
            return None
        word_id = corpus.words.index(word)
        tag = examples.tags[np.bincount(corpus.tag_ids[corpus.word_ids == word_id]).argmax()]
        return run_ons.single_word(word_id, tag, examples.features[Case.AS_WRITTEN, word_id])

    def groups(
        self, sentences: Indices, share: float, rng: np.random.Generator
    ) -> tuple[Indices, Ints]:
        """The sentences, each followed by those that are to join it; and the groups' sizes."""
        chosen = self.is_clause[sentences] & (rng.random(len(sentences)) < share)
        sizes = np.where(chosen, rng.integers(2, MOST_CLAUSES + 1, len(sentences)), 1)
        result = np.repeat(sentences, sizes)
        partners = np.delete(np.arange(len(result)), bounds_of(sizes)[:-1])
        if len(partners):
            result[partners] = rng.choice(self.clauses, len(partners))
        return result, sizes.astype(np.int32)

    def join(self, clauses: list[run_ons.Sentence], rng: np.random.Generator) -> run_ons.Sentence:
        """One sentence from one or more, which have lost their stops already."""
        if len(clauses) == 1:
            return clauses[0]
        parts, has_commas = clauses[:1], rng.random() < COMMA_SHARE
        for clause in clauses[1:]:
            parts += [self.comma, clause] if self.comma and has_commas else [clause]
        stop = self.stop if rng.random() < FINAL_STOP_SHARE else None
        return run_ons.joined(parts, stop, self.root, self.inner)


class NoisyExamples:
    """Cuts batches and varies them. It is thread-safe."""

    def __init__(self, examples: Examples, noise: Noise) -> None:
        self.examples, self.noise = examples, noise
        self.words = words = [plain_form(word) or word for word in examples.corpus.words]
        self.is_stop = np.array([word in STOPS for word in words], bool)
        self.is_article = np.array([word.lower() in ARTICLES for word in words], bool)
        self.has_apostrophe = np.array([x != misspelling.without_apostrophes(x) for x in words])
        self.can_have_typo = np.array(list(map(misspelling.can_have_typo, words)), bool)
        self.run_ons = RunOnMaker(examples, self.is_stop) if noise.run_ons else None

    def _misspell(self, batch: TrainingBatch, cases: Ints, rng: np.random.Generator) -> None:
        """Change the features of some words in place. `cases` has one for each token."""
        noise, word_ids, lengths = self.noise, batch.word_ids, np.diff(batch.words.bounds)
        hasty = np.repeat(rng.random(len(lengths)) < noise.drop_apostrophes, lengths)
        typos = self.can_have_typo[word_ids] & (rng.random(len(word_ids)) < noise.typos)
        tokens = np.flatnonzero(typos | (hasty & self.has_apostrophe[word_ids]))
        words = []
        for token in tokens:
            word = misspelling.without_apostrophes(self.words[word_ids[token]])
            word = misspelling.with_typo(word, rng) if typos[token] else word
            words.append(Case(cases[token]).apply(word))
        if words:
            batch.words.features[tokens] = word_features(words, self.examples.encoder)

    def _hide_words(self, batch: TrainingBatch, rng: np.random.Generator) -> TrainingBatch:
        """Show rare words as unknown, and some sentences with their tags."""
        noise, (bounds, features, _) = self.noise, batch.words
        counts = self.examples.row_counts[features[:, 0]]
        unknown = rng.random(len(counts)) * (noise.word_dropout + counts) < noise.word_dropout
        features[unknown, 0] = 0
        if not noise.hints:
            return batch
        tagged = np.repeat(rng.random(len(bounds) - 1) < noise.hints, np.diff(bounds))
        if noise.swaps:  # The model then learns to believe a tag against its word.
            swapped = tagged & (rng.random(len(tagged)) < noise.swaps)
            features[swapped] = features[rng.integers(len(tagged), size=swapped.sum())]
        return batch._replace(
            words=Words(bounds, features, np.where(tagged, batch.tags, np.int32(-1)))
        )

    def batch(self, sentences: Indices, rng: np.random.Generator) -> TrainingBatch:
        """These sentences with noise, longest first. They must come longest first too."""
        noise, examples, count = self.noise, self.examples, len(sentences)
        sizes = np.ones(count, np.int32)
        if self.run_ons:
            sentences, sizes = self.run_ons.groups(sentences, noise.run_ons, rng)
        batch, is_joined = examples.batch(sentences), np.repeat(sizes > 1, sizes)
        bounds, lengths = batch.words.bounds, np.diff(batch.words.bounds)

        def some(share: float) -> NDArray[np.bool_]:
            """A random choice for each sentence. Those of a run-on are chosen together."""
            return np.repeat(rng.random(count) < share if share else np.zeros(count, bool), sizes)

        recased = some(noise.recase)
        cases = np.repeat(rng.integers(Case.CAPITALS, Case.TITLE, count), sizes).astype(np.int32)
        cases[~recased] = Case.AS_WRITTEN
        headlines = some(noise.headlines) & (lengths <= LONGEST_HEADLINE) & ~is_joined
        if noise.headlines:
            cases[headlines & some(TITLE_CASE_SHARE)] = Case.TITLE
        cases = np.repeat(cases, lengths)
        if self.run_ons:
            uncapitalized = is_joined & ~some(CAPITALS_SHARE)
            uncapitalized[bounds_of(sizes)[:-1]] &= rng.random(count) < 0.5
            firsts = bounds[:-1][uncapitalized]
            is_plain = cases[firsts] == Case.AS_WRITTEN
            cases[firsts[is_plain & self.run_ons.is_lower[batch.word_ids[firsts]]]] = Case.LOWER
        batch = batch._replace(words=Words(bounds, examples.features[cases, batch.word_ids]))
        if noise.drop_apostrophes or noise.typos:
            self._misspell(batch, cases, rng)
        batch = self._hide_words(batch, rng)

        unwanted = np.repeat(headlines, lengths) & self.is_article[batch.word_ids]
        lasts, is_stopless = bounds[1:] - 1, headlines | is_joined | some(noise.drop_stops)
        unwanted[lasts] = is_stopless & self.is_stop[batch.word_ids[lasts]]
        if not unwanted.any():
            return batch
        parts = run_ons.sentences_of(without_words(batch, unwanted, examples.inventory))
        if self.run_ons:
            parts = [self.run_ons.join(parts[a:b], rng) for a, b in pairwise(bounds_of(sizes))]
        return run_ons.batch_of(parts, with_hints=batch.words.hints is not None)
