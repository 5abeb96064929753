"""The teacher's dependency layer."""

from __future__ import annotations

import torch
import torch.nn.functional as F
from records import UNKNOWN, Names
from torch import Tensor, nn

FARTHEST = 16  # heads beyond this distance share a bias


def summed_loss(scores: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy over the last axis, summed over the targets that are known."""
    flat = scores.flatten(0, -2)
    return F.cross_entropy(flat, targets.flatten(), ignore_index=UNKNOWN, reduction="sum")


class DependencyLayer(nn.Module):
    """Scores heads, relations and universal tags. The root counts as its own head."""

    def __init__(self, inputs: int, width: int, arc_width: int, names: Names) -> None:
        super().__init__()
        self.hidden, self.parts = nn.Linear(inputs, width), nn.Linear(width, 4 * arc_width)
        self.relation = nn.Linear(arc_width, len(names.relations))
        self.tag = nn.Linear(width, len(names.universal_tags))
        self.distance = nn.Parameter(torch.zeros(2 * FARTHEST + 1))
        self.root = nn.Parameter(torch.zeros(arc_width))

    def forward(
        self, states: Tensor, lengths: Tensor, heads: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The three kinds of score for each word. Relations are to `heads`, or to the best ones."""
        hidden = self.hidden(states).tanh()
        dependent, head, dependent_role, head_role = self.parts(hidden).chunk(4, -1)
        places = torch.arange(states.shape[1])
        distances = places - places[:, None]
        bins = distances.clamp(-FARTHEST, FARTHEST).flatten() + FARTHEST
        arcs = dependent @ head.mT + self.distance.index_select(0, bins).view_as(distances)
        arcs = torch.where(distances == 0, (dependent @ self.root)[..., None], arcs)
        arcs = arcs.masked_fill(places >= lengths[:, None, None], -1e4)
        heads = arcs.argmax(2) if heads is None else heads
        above = head_role.gather(1, heads[..., None].expand_as(head_role))
        roles = dependent_role + above * (heads != places)[..., None]
        return arcs, self.relation(roles.tanh()), self.tag(hidden)

    def loss(self, states: Tensor, lengths: Tensor, gold: dict[str, Tensor]) -> Tensor:
        """`gold` has each field of the records, of shape (sentences, words)."""
        heads = gold["head"] + torch.arange(states.shape[1])
        arcs, relations, tags = self(states, lengths, heads)
        return (
            summed_loss(arcs, heads.masked_fill(gold["universal_tag"] == UNKNOWN, UNKNOWN))
            + summed_loss(relations, gold["relation"])
            + summed_loss(tags, gold["universal_tag"])
        )
