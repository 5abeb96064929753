"""Fine-tuning with low-rank adapters (Hu et al., 2022).

The pretrained matrices never change, so they need no gradient. On a CPU, both passes multiply by
them in int8 with fastrnn's own kernels. On a GPU they stay in floats.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from fastrnn.base.arrays import Floats, Gradient, Tensors
from fastrnn.encoders.transformer.layers import tensor_name
from fastrnn.encoders.transformer.pieces import Sequences
from fastrnn.encoders.transformer.pretrained import MATRICES, WeightsFile
from fastrnn.encoders.transformer.torch_layers import Device, TorchLayers, best_device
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

    def __init__(self, weights: Floats, bias: Floats, device: Device) -> None:
        self.weights, self.bias = device.floats(weights), device.floats(bias)

    def __call__(self, x: Tensor, adapter: Adapter | None) -> Tensor:
        y = torch.addmm(self.bias, x, self.weights)
        return y if adapter is None else torch.addmm(y, x @ adapter[0], adapter[1])


class TrainableStack:
    """The pretrained layers, to which each call adds the adapters as they then are."""

    def __init__(self, file: WeightsFile, tensors: Tensors, layers: int, int8: bool) -> None:
        self.device = best_device()
        self.layers = TorchLayers(file, layers, self.device)
        self.linear: dict[tuple[int, str], Int8Linear | FloatLinear] = {}
        for index in range(layers):
            layer = file.layer(index)
            for name in MATRICES:
                weights, bias = layer.weights[name], layer.biases[name]
                self.linear[index, name] = (
                    Int8Linear(weights, bias, tensors[tensor_name(index, name, "input_scale")])
                    if int8 and self.device.name == "cpu"
                    else FloatLinear(weights, bias, self.device)
                )

    def forward(
        self, sequences: Sequences, tensors: Tensors, dropout: float, seed: int
    ) -> tuple[Floats, Callable[[Floats, Gradient], None]]:
        """The output for each word piece, of shape (pieces, width), and the backward pass."""
        # The adapters go to the device as one vector, and their gradients come back as one.
        learned = {name: x for name, x in tensors.items() if name.endswith((".down", ".up"))}
        sizes = [x.size for x in learned.values()]
        flat = np.concatenate([np.empty(0, np.float32), *(x.ravel() for x in learned.values())])
        vector = self.device.floats(flat).requires_grad_()
        parts = zip(learned.items(), vector.split(sizes), strict=True)
        adapters = {name: part.view(x.shape) for (name, x), part in parts}

        def linear(index: int, name: str, x: Tensor) -> Tensor:
            down, up = (tensor_name(index, name, part) for part in ("down", "up"))
            adapter = (adapters[down], adapters[up]) if down in adapters else None
            return self.linear[index, name](x, adapter)

        output = self.layers(sequences, linear, dropout, seed)

        def backward(d_output: Floats, gradient: Gradient) -> None:
            if learned:
                (d_vector,) = torch.autograd.grad(output, vector, self.device.floats(d_output))
                d_parts = d_vector.cpu().float().split(sizes)
                for (name, x), part in zip(learned.items(), d_parts, strict=True):
                    gradient[name] = part.numpy().reshape(x.shape)

        return output.detach().cpu().float().numpy(), backward
