"""RoBERTa with low-rank adapters (Hu et al., 2022), made to be fine-tuned on a CPU.

The pretrained matrices never change. So they need no gradient, both passes multiply by them in
int8 with fastrnn's own kernels, and what was learnt is small enough to commit.
"""

from __future__ import annotations

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModel

from fastrnn.base.arrays import Floats
from fastrnn.nn._products import Matrix, add_outer

PAD = 1
RANK = 32
FROZEN_LAYERS = 2  # the lowest ones have no adapters, and so no backward pass


def _array(x: Tensor) -> Floats:
    return x.detach().contiguous().numpy()


def _times(x: Tensor, matrix: Matrix | Tensor, add_to: Tensor | None = None) -> Tensor:
    """By fastrnn's kernels, which on narrow matrices are faster than PyTorch's in float32 too."""
    if isinstance(matrix, Tensor):
        matrix = Matrix(matrix.detach().numpy())
    out = torch.empty(len(x), matrix.outputs) if add_to is None else add_to
    matrix(_array(x), out.numpy(), add=add_to is not None)
    return out


def _outer(x: Tensor, d_y: Tensor) -> Tensor:
    out = torch.zeros(x.shape[1], d_y.shape[1])
    add_outer(_array(x), _array(d_y), out.numpy())
    return out


class _AdaptedProduct(torch.autograd.Function):
    """x W + b + x `down` `up`, where the layer holds W and b."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, down: Tensor, up: Tensor, layer: AdaptedLinear) -> Tensor:
        narrow = _times(x, down)
        ctx.save_for_backward(x, narrow, down, up)
        ctx.layer = layer
        return _times(narrow, up, add_to=_times(x * layer.evening, layer.matrix))

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        x, narrow, down, up = ctx.saved_tensors
        d_narrow = _times(d_y, up.T)
        d_x = _times(d_narrow, down.T, add_to=_times(d_y, ctx.layer.transposed))
        return d_x, _outer(x, d_narrow), _outer(narrow, d_y), None


class AdaptedLinear(nn.Module):
    """Some pretrained linear layers side by side, plus a learnt matrix of low rank.

    A few of RoBERTa's units are far larger than the rest, and would use up the range of a byte.
    So each input is multiplied by its `evening`, and its weights are divided by that.
    """

    def __init__(self, parts: list[nn.Linear], rank: int) -> None:
        super().__init__()
        self.weights = torch.cat([part.weight.detach() for part in parts]).T
        self.bias = torch.cat([part.bias.detach() for part in parts])
        inputs, outputs = self.weights.shape
        self.down = nn.Parameter(torch.empty(inputs, rank).uniform_(-1, 1) / inputs**0.5)
        self.up = nn.Parameter(torch.zeros(rank, outputs))
        self.register_buffer("evening", torch.ones(inputs))
        self.matrix = self.transposed = None

    @torch.no_grad()
    def pack(self, merge: bool) -> None:
        """With `merge` the adapter becomes part of the weights, and can learn no more."""
        weights = self.weights + self.down @ self.up if merge else self.weights
        evened = (weights / self.evening[:, None]).contiguous()
        self.matrix = Matrix(evened.numpy(), self.bias.numpy(), "int8")
        if self.up.numel() and not merge:
            self.transposed = Matrix(weights.T.numpy(), None, "int8")

    def forward(self, x: Tensor) -> Tensor:
        """From (rows, inputs) to (rows, outputs). Until it is packed, it measures its inputs."""
        if self.matrix is None:
            self.evening = x.square().mean(0).clamp(min=1e-4) ** -0.25
            return torch.addmm(self.bias, x, self.weights)
        if self.transposed is None:
            return _times(x * self.evening, self.matrix)
        return _AdaptedProduct.apply(x, self.down, self.up, self)


class Layer(nn.Module):
    """One layer of the transformer."""

    def __init__(self, pretrained: nn.Module, heads: int, rank: int) -> None:
        super().__init__()
        attention, self.heads = pretrained.attention.self, heads
        self.ask = AdaptedLinear([attention.query, attention.key, attention.value], rank)
        self.answer = AdaptedLinear([pretrained.attention.output.dense], rank)
        self.widen = AdaptedLinear([pretrained.intermediate.dense], rank)
        self.narrow = AdaptedLinear([pretrained.output.dense], rank)
        self.first_norm = pretrained.attention.output.LayerNorm.requires_grad_(rank > 0)
        self.second_norm = pretrained.output.LayerNorm.requires_grad_(rank > 0)

    def forward(self, x: Tensor, present: Tensor) -> Tensor:
        """`x` is (sentences * pieces, width), and `present` is (sentences, pieces)."""
        parts = self.ask(x).view(*present.shape, 3, self.heads, -1).unbind(2)
        query, key, value = (part.transpose(1, 2) for part in parts)
        mixed = F.scaled_dot_product_attention(query, key, value, present[:, None, None])
        x = self.first_norm(self.answer(mixed.transpose(1, 2).reshape(x.shape)) + x)
        return self.second_norm(self.narrow(F.gelu(self.widen(x))) + x)


class Encoder(nn.Module):
    """The lowest `layers` of a pretrained RoBERTa. Its state holds none of the large matrices."""

    def __init__(self, name: str, layers: int) -> None:
        super().__init__()
        pretrained = AutoModel.from_pretrained(name, add_pooling_layer=False)
        self.width, heads = pretrained.config.hidden_size, pretrained.config.num_attention_heads
        self.embed = pretrained.embeddings.requires_grad_(False).eval().forward
        self.layers = nn.ModuleList(
            Layer(layer, heads, RANK * (index >= FROZEN_LAYERS))
            for index, layer in enumerate(pretrained.encoder.layer[:layers])
        )

    def pack(self, merge: bool) -> None:
        """Turn to int8, once the evening has been loaded, or measured by one call."""
        for module in self.modules():
            if isinstance(module, AdaptedLinear):
                module.pack(merge)

    def forward(self, pieces: Tensor) -> Tensor:
        """From (sentences, pieces) to (sentences, pieces, width)."""
        x = self.embed(pieces).flatten(0, 1)
        for layer in self.layers:
            x = layer(x, pieces != PAD)
        return x.view(*pieces.shape, -1)
