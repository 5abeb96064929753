"""Binary trees over batches of sentences, in PyTorch.

Span scores have the shape (sentences, words, words), and are indexed [sentence, width - 1, start].
A tree is given by its parents, one for each gap between words, as in `records`.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor


class Parents(NamedTuple):
    """The span of the parent that splits at each gap. Each has the shape (..., words - 1)."""

    starts: Tensor
    ends: Tensor


def parents_of(depths: Tensor) -> Parents:
    """The parents of trees with these depths, of shape (sentences, words), padded with zeros."""
    words = depths.shape[1]
    gaps = torch.arange(1, words)
    above = depths[:, None, :-1] < depths[:, :-1, None]
    edge = above & (gaps < gaps[:, None])
    starts = F.pad(torch.where(edge, gaps, 0), (0, 1)).amax(2)
    edge = above & (gaps > gaps[:, None])
    return Parents(starts, F.pad(torch.where(edge, gaps, words), (0, 1), value=words).amin(2))


def by_width(pairs: Tensor) -> Tensor:
    """Turn [sentence, start, end - 1] into [sentence, width - 1, start]."""
    words = pairs.shape[1]
    steps = torch.arange(words)
    cells = steps * words + (steps[:, None] + steps).clamp(max=words - 1)
    return pairs.flatten(1).index_select(1, cells.flatten()).view_as(pairs)


@torch.no_grad()
def inside_outside(scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
    """Each sentence's log partition function, and each span's probability."""
    size, words, _ = scores.shape
    # A second copy of the chart, indexed [words - width, end - 1], lines the right children up.
    by_start, by_end = scores.clone(), torch.zeros_like(scores)
    by_end[:, -1] = scores[:, 0]
    shares = {}  # for each width, each split's probability given its span
    for width in range(2, words + 1):
        count = words - width + 1
        children = by_start[:, : width - 1, :count] + by_end[:, count:, width - 1 :]
        logs = children.log_softmax(1)
        row = by_start[:, width - 1, :count].add_(children[:, 0] - logs[:, 0])
        by_end[:, count - 1, width - 1 :] = row
        shares[width] = logs.exp_()
    rows = torch.arange(size)
    marginals, from_right = torch.zeros_like(scores), torch.zeros_like(scores)
    marginals[:, :, 0] = lengths[:, None] == torch.arange(1, words + 1)
    for width in range(words, 0, -1):
        count = words - width + 1
        mass = marginals[:, width - 1 : width, :count]
        mass.add_(from_right[:, count - 1 : count, width - 1 :])
        if width > 1:
            marginals[:, : width - 1, :count].addcmul_(mass, shares[width])
            from_right[:, count:, width - 1 :].addcmul_(mass, shares[width])
    return by_start[rows, lengths - 1, 0], marginals


def log_partition(scores: Tensor, totals: Tensor, marginals: Tensor) -> Tensor:
    """The log partition functions from `inside_outside`, with their gradient attached."""
    return totals + (marginals * (scores - scores.detach())).sum((1, 2))


@torch.no_grad()
def best_splits(scores: Tensor) -> Tensor:
    """For each span, the left width - 1 of its best split."""
    words = scores.shape[1]
    by_start, by_end = scores.clone(), torch.zeros_like(scores)
    by_end[:, -1] = scores[:, 0]
    choices = torch.zeros_like(scores, dtype=torch.long)
    for width in range(2, words + 1):
        count = words - width + 1
        best, choice = (by_start[:, : width - 1, :count] + by_end[:, count:, width - 1 :]).max(1)
        choices[:, width - 1, :count] = choice
        by_end[:, count - 1, width - 1 :] = by_start[:, width - 1, :count].add_(best)
    return choices


def descend(choices: Tensor, lengths: Tensor) -> tuple[Parents, Tensor]:
    """The trees that follow a choice of split at each span from the root down, and their depths.

    Every gap walks down at once, and stops at the span that splits there.
    """
    words = choices.shape[-1]
    gaps = torch.arange(1, words)
    places = (choices + torch.arange(1, words + 1)).flatten(-2)
    ends = lengths.view(-1, *[1] * (places.dim() - 1)).expand(*places.shape[:-1], words - 1)
    starts, depths, inside = torch.zeros_like(ends), torch.ones_like(ends), gaps < ends
    gaps = torch.minimum(gaps, ends - 1)
    for _ in range(words - 2):
        split = places.gather(-1, torch.add(starts, ends - starts - 1, alpha=words).clamp_(min=0))
        starts, ends = (
            torch.where(split < gaps, split, starts),
            torch.where(split > gaps, split, ends),
        )
        depths = depths + (split != gaps)
    return Parents(starts, ends), depths * inside
