"""Fine-tuning with low-rank adapters (Hu et al., 2022). Only this module uses PyTorch.

The pretrained matrices never change, so they need no gradient. On a CPU, both passes multiply by
them in int8 with fastrnn's own kernels. On a GPU they stay in floats.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fastrnn.base.arrays import Floats, Gradient, Tensors
from fastrnn.encoders.transformer.layers import embed, tensor_name
from fastrnn.encoders.transformer.pieces import Sequences
from fastrnn.encoders.transformer.pretrained import MATRICES, WeightsFile
from fastrnn.nn._products import Matrix, add_outer

Adapter = tuple[Tensor, Tensor]  # of shapes (inputs, rank) and (rank, outputs)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Each of our threads takes whole batches, which is faster than sharing each operation."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _array(x: Tensor) -> Floats:
    return np.asarray(x.detach().contiguous())


def _multiply(x: Tensor, matrix: Matrix | Tensor, add_to: Tensor | None = None) -> Tensor:
    """On narrow matrices our kernels are faster than PyTorch's, in float32 too."""
    if isinstance(matrix, Tensor):
        matrix = Matrix(matrix.detach().numpy())
    out = torch.empty(len(x), matrix.outputs) if add_to is None else add_to
    matrix(_array(x), out.numpy(), add=add_to is not None)
    return out


def _outer(x: Tensor, d_y: Tensor) -> Tensor:
    out = torch.zeros(x.shape[1], d_y.shape[1])
    add_outer(_array(x), _array(d_y), out.numpy())
    return out


class _AdaptedInt8Product(torch.autograd.Function):
    """x W + b + x `down` `up`, where an `Int8Linear` holds W and b."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, down: Tensor, up: Tensor, linear: Int8Linear) -> Tensor:
        reduced = _multiply(x, down)
        ctx.save_for_backward(x, reduced, down, up)
        ctx.linear = linear
        return _multiply(reduced, up, add_to=linear(x, None))

    @staticmethod
    def backward(ctx: Any, d_y: Tensor) -> tuple[Tensor | None, ...]:
        x, reduced, down, up = ctx.saved_tensors
        d_y = d_y.contiguous()
        d_reduced, d_x = _multiply(d_y, up.T), None
        if ctx.needs_input_grad[0]:
            d_x = _multiply(d_reduced, down.T, add_to=_multiply(d_y, ctx.linear.transposed))
        return d_x, _outer(x, d_reduced), _outer(reduced, d_y), None


class Int8Linear:
    """A pretrained linear layer on the CPU."""

    def __init__(self, weights: Floats, bias: Floats, input_scale: Floats) -> None:
        self.input_scale = torch.from_numpy(input_scale)
        self.matrix = Matrix(weights / input_scale[:, None], bias, "int8")
        self.transposed = Matrix(weights.T, None, "int8")

    def __call__(self, x: Tensor, adapter: Adapter | None) -> Tensor:
        if adapter is None:
            return _multiply(x * self.input_scale, self.matrix)
        result: Tensor = _AdaptedInt8Product.apply(x, *adapter, self)
        return result


class FloatLinear:
    """A pretrained linear layer on any device."""

    def __init__(self, weights: Floats, bias: Floats, device: torch.device) -> None:
        self.weights, self.bias = (torch.from_numpy(x).to(device) for x in (weights, bias))

    def __call__(self, x: Tensor, adapter: Adapter | None) -> Tensor:
        y = torch.addmm(self.bias, x, self.weights)
        return y if adapter is None else torch.addmm(y, x @ adapter[0], adapter[1])


def _attend(qkv: Tensor, lengths: list[int], heads: int) -> Tensor:
    """Self-attention. Sequences of one length go together, so that none is padded."""
    groups = [(length, len(list(same))) for length, same in groupby(lengths)]
    parts = qkv.split([length * count for length, count in groups])
    results = []
    for (length, count), part in zip(groups, parts, strict=True):
        query, key, value = part.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value, scale=1.0)
        results.append(attended.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(results)


class TrainableStack:
    """The pretrained layers, to which each call adds the adapters as they then are."""

    def __init__(self, file: WeightsFile, tensors: Tensors, layers: int, int8: bool) -> None:
        self.pretrained, self.embeddings = file.pretrained, file.embeddings()
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.linear: dict[tuple[int, str], Int8Linear | FloatLinear] = {}
        self.norms = []
        for index in range(layers):
            layer = file.layer(index)
            self.norms.append(torch.from_numpy(layer.norms).to(self.device))
            for name in MATRICES:
                weights, bias = layer.weights[name], layer.biases[name]
                self.linear[index, name] = (
                    Int8Linear(weights, bias, tensors[tensor_name(index, name, "input_scale")])
                    if int8 and self.device.type == "cpu"
                    else FloatLinear(weights, bias, self.device)
                )

    def forward(
        self, sequences: Sequences, tensors: Tensors
    ) -> tuple[Floats, Callable[[Floats, Gradient], None]]:
        """The output for each word piece, of shape (pieces, width), and the backward pass."""
        learned = {
            name: torch.from_numpy(x).to(self.device).requires_grad_()
            for name, x in tensors.items()
            if name.endswith((".down", ".up"))
        }

        def linear(index: int, name: str, x: Tensor) -> Tensor:
            down, up = (tensor_name(index, name, part) for part in ("down", "up"))
            adapter = (learned[down], learned[up]) if down in learned else None
            return self.linear[index, name](x, adapter)

        shape, epsilon = (self.pretrained.width,), self.pretrained.epsilon
        lengths = np.diff(sequences.bounds).tolist()
        inputs = embed(self.embeddings, sequences.ids, sequences.positions(), epsilon)
        x = torch.from_numpy(inputs).to(self.device)
        for i, norms in enumerate(self.norms):
            attended = _attend(linear(i, "qkv", x), lengths, self.pretrained.heads)
            x = F.layer_norm(linear(i, "attention_output", attended) + x, shape, *norms[0], epsilon)
            hidden = F.gelu(linear(i, "intermediate", x))
            x = F.layer_norm(linear(i, "output", hidden) + x, shape, *norms[1], epsilon)

        def backward(d_x: Floats, gradient: Gradient) -> None:
            if learned:
                d_output = torch.from_numpy(d_x).to(self.device)
                parts = torch.autograd.grad(x, list(learned.values()), d_output)
                gradient.update(zip(learned, (part.cpu().numpy() for part in parts), strict=True))

        return x.detach().cpu().numpy(), backward
