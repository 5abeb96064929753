"""The SSN as a parser, and as a scorer of given trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.base.blas import using_blas
from fastrnn.base.settings import SettingError
from fastrnn.forest.forest import Forest
from fastrnn.ssn.model import SsnModel, Terminals
from fastrnn.ssn.network import Doubles, ForwardPass, Network
from fastrnn.ssn.results import Tags, build_forest
from fastrnn.ssn.tagger import Tagger, TaggerFeatures
from fastrnn.ssn.transitions import Derivations
from fastrnn.text.request import LONGEST_SENTENCE, Request

# The number of tokens in a batch that is searched, and in a batch of trees that is scored.
BATCH_TOKENS, SCORED_TOKENS = 1024, 4096
Tagging = Callable[[Request], Tags]
Parse = tuple[float, list[int]]  # a log-probability and its decisions


def _batches(sizes: Ints, limit: int) -> Iterator[slice]:
    """Slices of consecutive items whose sizes add up to about `limit`."""
    starts = np.flatnonzero(np.diff(bounds_of(sizes)[:-1] // limit, prepend=-1))
    return (slice(a, b) for a, b in pairwise([*starts.tolist(), len(sizes)]))


def sentence_tags(lists: Forest) -> Tags:
    """The tags of each sentence's first tree, in n-best lists."""
    assert lists.owners is not None
    firsts = np.flatnonzero(np.diff(lists.owners, prepend=-1))
    return Tags(lists.names, lists.tags[runs(lists.token_bounds[firsts], lists.lengths[firsts])])


class SsnEngine:
    """Parses or scores with an SSN. It is thread-safe, and in int8 batching changes no result.

    `tagger` tags plain words for a model that holds no tagger.
    """

    def __init__(
        self, model: SsnModel, beam: int, exact: bool, tagger: Tagging | None = None
    ) -> None:
        self.model, self.beam, self.exact, self._tagger = model, beam, exact, tagger
        precision, tensors = "float32" if exact else "int8", model.file.tensors
        self.network = Network(model, tensors, precision)
        has_tagger = model.architecture.tagger == "own"
        self._own_tagger = (
            (TaggerFeatures(model), Tagger(tensors, precision)) if has_tagger else None
        )

    def _blas_context(self) -> AbstractContextManager[None]:
        """The context for a batch's matrix products. Only float32 goes through BLAS."""
        return using_blas() if self.exact else nullcontext()

    def tags(self, request: Request) -> Tags:
        """The tagger's own tags, whatever tags were given."""
        if self._own_tagger is None:
            assert self._tagger is not None
            return self._tagger(request)
        (featurize, tagger), pieces = self._own_tagger, request.pieces()
        features = featurize(request.tokens.text, request.tokens.offsets)
        ids = np.empty(len(features), np.int32)
        for batch in _batches(np.diff(pieces), BATCH_TOKENS):
            bounds = pieces[batch.start : batch.stop + 1]
            tokens = slice(bounds[0], bounds[-1])
            with self._blas_context():
                ids[tokens] = tagger(features[tokens], bounds - bounds[0])
        return Tags(self.model.tags, ids)

    def _terminal_reader(self, request: Request, tags: Tags) -> Callable[[Ints, Ints], Terminals]:
        """A function from the starts and lengths of some sentences to their terminals.

        For a given tag that the model lacks it reads the tagger's, or else its own first tag.
        """
        model = self.model
        ids = model.tag_rows(tags.names)[tags.ids]
        if request.tags is not None and (ids < 0).any():
            guessed = self.tags(request)
            ids = np.where(ids < 0, model.tag_rows(guessed.names)[guessed.ids], ids)
        ids = ids.clip(0)
        rows, features = model.lexicon.look_up(request.tokens.text, request.tokens.offsets)

        def read(starts: Ints, lengths: Ints) -> Terminals:
            tokens = runs(starts, lengths)
            return model.terminals(features[rows[tokens]], ids[tokens], bounds_of(lengths))

        return read

    def _search(self, request: Request, tags: Tags, count: int) -> Iterator[list[Parse]]:
        """The best parses of each sentence. One that is parsed in pieces has only one."""
        pieces, read = request.pieces(), self._terminal_reader(request, tags)
        starts, lengths = pieces[:-1], np.diff(pieces)
        found: list[list[Parse]] = []
        for batch in _batches(lengths, BATCH_TOKENS):
            with self._blas_context():
                found += self.network.search(read(starts[batch], lengths[batch]), self.beam, count)
        for first, last in pairwise(starts.searchsorted(request.tokens.bounds).tolist()):
            if last - first == 1:
                yield found[first]
            else:
                best = [parses[0] for parses in found[first:last]]
                decisions = list(chain.from_iterable(own for _, own in best))
                yield [(sum((score for score, _ in best), 0.0), decisions)]

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees a sentence, best first; one if it is parsed in pieces."""
        if any(request.spans or ()):
            raise SettingError(
                f"{self.model.file.source} is an SSN, which cannot take required spans; "
                "a chart model can, with an SSN as its reranker too"
            )
        if request.tags is None:
            tags = self.tags(request)
        else:
            ids = {tag: i for i, tag in enumerate(dict.fromkeys(request.tags))}
            tags = Tags(list(ids), np.array([ids[tag] for tag in request.tags], np.int32))
        lists = list(self._search(request, tags, count))
        derivations = Derivations.from_lists([[own for _, own in parses] for parses in lists])
        scores = np.array([score for parses in lists for score, _ in parses], float)
        return build_forest(request, tags, self.model.labels, derivations, scores)

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""
        return replace(self.parse_nbest(request, 1), owners=None)

    def scores(self, request: Request, lists: Forest) -> Doubles:
        """The log-probability of each tree in the n-best lists of a request, shape (trees,).

        Common prefixes of derivations are computed once. A sentence that is empty or is parsed
        in pieces scores 0.
        """
        assert lists.owners is not None
        read, bounds = self._terminal_reader(request, sentence_tags(lists)), request.tokens.bounds
        lengths, scores = np.diff(bounds), np.zeros(len(lists))
        is_whole = (lengths > 0) & (lengths <= LONGEST_SENTENCE)
        scored = np.flatnonzero(is_whole[lists.owners])
        derivations = self.model.labels.derive(lists if is_whole.all() else lists.take(scored))
        derivations = derivations._replace(owners=lists.owners[scored])
        # Sentences of one length keep every level of the trie full.
        order = np.argsort(lengths, kind="stable")
        order = order[is_whole[order]]
        sizes = lengths[order] * np.bincount(lists.owners)[order].astype(np.int32)
        for batch in _batches(sizes, SCORED_TOKENS):
            own, rows = derivations.select(order[batch])
            terminals = read(bounds[order[batch]], lengths[order[batch]])
            with self._blas_context():
                scores[scored[rows]] = ForwardPass(self.network, terminals, own).scores()
        return scores
