"""Cleaning treebank trees: removing traces, markup and indices, and rooting them at TOP."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fastrnn.base.arrays import Ints, Mask, bounds_of, runs
from fastrnn.forest.forest import Forest, find_parents
from fastrnn.forest.labels import TOP, TRACE, WRAPPERS, category, without_indices

# Treebanks of the Penn historical family (CorpusSearch's) have no -NONE-. Their empty elements are
# starred words, and the word 0 under any tag but a number's or a symbol's.
_STARRED = re.compile(r"\*(.*\*(-\w+)*|-\d+)?")
_TAG_OF_NULL = re.compile("(?!NUM|CD|LS|SYM|FW).+")
# A tree without an ID may be a parser's, and there only the usual forms are taken for empty.
_USUAL_STARRED = re.compile(r"\*(T|ICH|con|pro|exp|arb)\*(-\w+)*|\*-\d+")
_USUAL_TAG_OF_NULL = re.compile(r"(C|W(N|P|Q|X|ADV|ADJ)P)\b.*")
_HISTORICAL_CLAUSE = re.compile(r"IP-(MAT|SUB|INF|IMP|SMC)\b|CP-(REL|QUE|THT)\b")
_MARKUP_PHRASES = ("CODE", "METADATA")
# Brackets of the text itself, which MASC files under CODE: the tag and word for each.
_CODED_BRACKETS = {
    "-LRB-": ("-LRB-", "-LRB-"),
    "-RRB-": ("-RRB-", "-RRB-"),
    "<bracket>": ("-LRB-", "-LSB-"),
    "<$$bracket>": ("-RRB-", "-RSB-"),
    "<curly>": ("-LRB-", "-LCB-"),
    "<$$curly>": ("-RRB-", "-RCB-"),
}


def renamed(forest: Forest, rename: Callable[[str], str], *first_names: str) -> Forest:
    """A forest with no optional column, and each name renamed. `first_names` are numbered first."""
    forest = forest.with_full_labels()
    ids = {name: number for number, name in enumerate(first_names)}
    numbers = np.array([ids.setdefault(rename(name), len(ids)) for name in forest.names], np.int32)
    return Forest(
        names=tuple(ids),
        text=forest.text,
        token_bounds=forest.token_bounds,
        phrase_bounds=forest.phrase_bounds,
        ranges=forest.ranges,
        offsets=forest.offsets,
        tags=numbers.take(forest.tags),
        labels=numbers.take(forest.labels),
        starts=forest.starts,
        ends=forest.ends,
        parents=forest.parents,
    )


def with_phrases(forest: Forest, bounds: Ints, labels: Ints, starts: Ints, ends: Ints) -> Forest:
    """The same words under other phrases."""
    return replace(
        forest,
        phrase_bounds=bounds,
        labels=labels,
        starts=starts,
        ends=ends,
        parents=find_parents(forest.token_bounds, bounds, starts, ends)[0],
        confidences=None,
        functions=None,
    )


def keep_phrases(forest: Forest, keep: Mask) -> Forest:
    """The same words under only the marked phrases."""
    columns = (column[keep] for column in (forest.labels, forest.starts, forest.ends))
    return with_phrases(forest, bounds_of(keep)[forest.phrase_bounds], *columns)


def keep_words(forest: Forest, keep: Mask) -> Forest:
    """Keep the marked words, the phrases that hold one, and the roots of a `renamed` forest."""
    moved, firsts = bounds_of(keep), forest.token_bounds[forest.phrase_trees()]
    starts, ends = (moved[firsts + edge] - moved[firsts] for edge in (forest.starts, forest.ends))
    forest = replace(
        forest,
        token_bounds=moved[forest.token_bounds],
        offsets=forest.offsets.compress(keep, axis=0),
        tags=forest.tags[keep],
        starts=starts,
        ends=ends,
    )
    return keep_phrases(forest, (starts < ends) | (forest.parents < 0))


def clean(forest: Forest, *, function_tags: bool = False) -> tuple[Forest, Ints]:
    """Root trees at TOP, and remove what is not text or syntax.

    Also returns the index of each tree that is left: one that held only markup is not.
    """
    shorten = without_indices if function_tags else category
    forest = forest.with_full_labels()
    historical = np.zeros(len(forest), bool)
    if (clauses := forest.named(_HISTORICAL_CLAUSE.match)).any():
        historical[forest.phrase_trees()[clauses[forest.labels]]] = True
    forest = _rooted(renamed(forest, shorten, TOP, "-LRB-", "-RRB-"))
    kept = np.arange(len(forest), dtype=np.int32)
    markup = forest.named({TRACE, "ID", *_MARKUP_PHRASES}.__contains__)
    if not (historical.any() or markup.take(forest.tags).any() or markup.take(forest.labels).any()):
        return forest, kept
    had_words = forest.lengths > 0
    forest = _without_markup(forest, historical)
    if (emptied := had_words & (forest.lengths == 0)).any():
        kept = kept[~emptied]
        forest = forest.take(kept)
    return _respaced(forest), kept


def _rooted(forest: Forest) -> Forest:
    """TOP, which is name 0, in place of each tree's wrappers, or above a tree that has none."""
    wraps = forest.named(WRAPPERS.__contains__).take(forest.labels)
    is_root = forest.parents < 0
    if np.array_equal(wraps, is_root) and np.count_nonzero(is_root) == len(forest):
        return replace(forest, labels=forest.labels * ~is_root)
    trees, bounds, lengths = forest.phrase_trees(), forest.phrase_bounds, forest.lengths
    wraps &= forest.ends - forest.starts == lengths[trees]
    others_before = bounds_of(~wraps)
    inner = others_before[1:] > others_before[bounds][trees]
    bounds = bounds_of(inner)[bounds]
    return with_phrases(
        forest,
        bounds_of(np.diff(bounds) + 1),
        np.insert(forest.labels[inner], bounds[:-1], 0),
        np.insert(forest.starts[inner], bounds[:-1], 0),
        np.insert(forest.ends[inner], bounds[:-1], lengths),
    )


def _without_markup(forest: Forest, historical: Mask) -> Forest:
    is_code = forest.named(_MARKUP_PHRASES.__contains__)
    remove = forest.named(TRACE.__eq__)[forest.tags] | _historical_markup(forest, historical)
    text, offsets, tags = forest.text, forest.offsets.copy(), forest.tags.copy()
    words = [word for _, word in _CODED_BRACKETS.values()]
    places = dict(zip(words, len(text) + bounds_of(list(map(len, words))), strict=False))
    for token in np.flatnonzero(is_code[tags]).tolist():
        if bracket := _CODED_BRACKETS.get(text[offsets[token, 0] : offsets[token, 1]]):
            tag, word = bracket
            tags[token] = forest.names.index(tag)
            offsets[token] = places[word], places[word] + len(word)
        else:
            remove[token] = True
    coded = np.flatnonzero(is_code[forest.labels])
    firsts = forest.token_bounds[forest.phrase_trees()[coded]] + forest.starts[coded]
    remove[runs(firsts, forest.ends[coded] - forest.starts[coded])] = True
    forest = replace(forest, text=text + "".join(words), offsets=offsets, tags=tags)
    return keep_words(forest, ~remove)


def _historical_markup(forest: Forest, historical: Mask) -> Mask:
    """Marks the ID and the empty elements of trees of the historical family.

    Those are the trees marked in `historical`, and those that end in (ID ...) under their root.
    """
    is_id = forest.named("ID".__eq__)[forest.tags]
    if not (is_id.any() or historical.any()):
        return is_id
    trees = forest.token_trees()
    above = find_parents(forest.token_bounds, forest.phrase_bounds, forest.starts, forest.ends)[1]
    is_last = np.arange(len(trees)) + 1 == forest.token_bounds[trees + 1]
    is_id &= (above == 0) & (is_last | historical[trees])
    ids, words = forest.word_ids()
    is_zero = np.array([word == "0" for word in words], bool)[ids]

    def empty(starred: re.Pattern[str], tag_of_null: re.Pattern[str]) -> Mask:
        stars = np.array([starred.fullmatch(word) is not None for word in words], bool)[ids]
        return np.asarray(stars | is_zero & forest.named(tag_of_null.fullmatch)[forest.tags])

    with_id = np.isin(trees, trees[is_id]) & empty(_STARRED, _TAG_OF_NULL)
    return is_id | with_id | historical[trees] & empty(_USUAL_STARRED, _USUAL_TAG_OF_NULL)


def _respaced(forest: Forest) -> Forest:
    """The same trees, with the words joined by spaces as their text."""
    sizes = forest.offsets[:, 1] - forest.offsets[:, 0] + 1
    letters = np.frombuffer((forest.text + " ").encode("utf-32-le", "surrogatepass"), np.uint32)
    letters, starts = letters[runs(forest.offsets[:, 0], sizes)], bounds_of(sizes)
    letters[starts[1:] - 1] = ord(" ")
    firsts = starts[forest.token_bounds]
    return replace(
        forest,
        text=letters.tobytes().decode("utf-32-le", "surrogatepass"),
        offsets=np.stack([starts[:-1], starts[1:] - 1], axis=1),
        ranges=np.stack([firsts[:-1], np.maximum(firsts[1:] - 1, firsts[:-1])], axis=1),
    )
