"""From the chart's results to a `Forest`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fastrnn.base.arrays import Floats, bounds_of, runs
from fastrnn.chart._results import Results
from fastrnn.forest.forest import Forest
from fastrnn.text.request import Request


def build_forest(
    request: Request,
    results: Results,
    names: Sequence[str],
    *,
    lists: bool = False,
    with_probabilities: bool = False,
) -> tuple[Forest, Floats | None]:
    """The trees, each under the last of `names`; and if asked, what `confidence.py` starts from."""
    text, offsets, bounds, ranges = request.tokens
    phrase_bounds, table, scores, owners, probabilities = results.columns(
        len(names) - 1, lists, with_probabilities
    )
    tags = results.tags
    if request.tags is not None:
        ids = {tag: i for i, tag in enumerate(dict.fromkeys(request.tags), len(names))}
        names, tags = [*names, *ids], np.array([ids[tag] for tag in request.tags], np.int32)
    if owners is not None:
        lengths = np.diff(bounds)[owners]
        tokens = runs(bounds[owners], lengths)
        offsets, tags, ranges = offsets[tokens], tags[tokens], ranges[owners]
        bounds = bounds_of(lengths)
    forest = Forest(
        names=names,
        text=text,
        token_bounds=bounds,
        phrase_bounds=phrase_bounds,
        ranges=ranges,
        offsets=offsets,
        tags=tags,
        labels=table[0],
        starts=table[1],
        ends=table[2],
        parents=table[3],
        bases=None if request.base is None else ranges[:, 0].astype(np.int64) + request.base,
        owners=owners,
        scores=scores,
    )
    return forest, probabilities
