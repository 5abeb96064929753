"""`read_trees` and `evaluate`: treebanks as lists of `Tree`s."""

from __future__ import annotations

import warnings
from collections.abc import Iterable

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.evaluation.scoring import Score, count, refuse_mismatches, summarize
from fastrnn.forest._columns import Columns
from fastrnn.forest.forest import Forest
from fastrnn.io.treebank.reader import read_forests
from fastrnn.tree import Tree, trees_of
from fastrnn.tree.tree import columns_of

Trees = Forest | Iterable[Tree]


def read_trees(
    path: FilePath,
    *,
    function_tags: bool = False,
    skip_malformed: bool = False,
    encoding: str | None = None,
) -> list[Tree]:
    """Read a treebank file, or all those in a folder, as cleaned trees rooted at TOP.

    Traces, markup and co-indices are removed, and function tags unless `function_tags` is set. A
    malformed tree raises `InputError` with its file and line; with `skip_malformed` it is left out,
    and one warning gives the count.
    """
    skipped: list[InputError] = []
    batches = read_forests(
        [path],
        function_tags=function_tags,
        on_malformed=skipped.append if skip_malformed else None,
        encoding=encoding,
    )
    trees = [tree for batch in batches for tree in trees_of(batch.forest)]
    if skipped:
        warnings.warn(f"malformed trees skipped: {len(skipped)}; first {skipped[0]}", stacklevel=2)
    return trees


def _checked(trees: Trees, side: str) -> Forest | list[Columns]:
    if isinstance(trees, Forest):
        return trees
    if isinstance(trees, Tree) or not isinstance(trees, Iterable):
        raise InputError(f"{side} must be a list of trees, not a {type(trees).__name__}")
    trees = list(trees)
    for tree in trees:
        if not isinstance(tree, Tree):
            raise InputError(f"{side} must be a list of trees, but holds a {type(tree).__name__}")
    return list(map(columns_of, trees))


def evaluate(
    gold: Trees,
    predicted: Trees,
    *,
    max_length: int | None = None,
    binarized: bool = False,
    function_tags: bool = False,
) -> Score:
    """Score predicted trees against gold ones. Raises `InputError` if they do not line up.

    max_length: score only sentences of up to this many tokens, punctuation included.
    binarized: score the unlabelled brackets of the binarized trees, punctuation included.
    function_tags: compare labels with their function tags.
    """
    tallies = count(
        _checked(gold, "gold"),
        _checked(predicted, "predicted"),
        max_length=max_length,
        binarized=binarized,
        function_tags=function_tags,
    ).tallies
    refuse_mismatches(tallies)
    return summarize(tallies)
