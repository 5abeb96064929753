"""The teacher's own arithmetic. These tests need the recipe's environment, which has PyTorch."""

import pytest
from chart_twin import all_trees, parents

torch = pytest.importorskip("torch")


def test_an_adapted_layer_has_the_values_and_gradients_of_its_plain_twin(script):
    torch.manual_seed(0)
    parts = [torch.nn.Linear(40, 24), torch.nn.Linear(40, 9)]
    layer = script("encoder").AdaptedLinear(parts, rank=4)
    x = (torch.randn(50, 40) * torch.tensor([30.0] + [1.0] * 39)).requires_grad_()
    with torch.no_grad():
        layer.up.normal_()
        layer(x)
    layer.pack(merge=False)
    plain = torch.cat([part(x) for part in parts], 1) + x @ layer.down @ layer.up
    d_y, inputs = torch.randn(50, 33), (x, layer.down, layer.up)
    results = [(y, *torch.autograd.grad(y, inputs, d_y)) for y in (layer(x), plain)]
    for found, wanted in zip(*results, strict=True):
        assert (found - wanted).norm() < 0.02 * wanted.norm()


def test_the_partition_function_and_marginals_sum_over_all_trees(script):
    torch.manual_seed(0)
    scores = torch.randn(2, 5, 5, requires_grad=True)
    totals, marginals = script("charts").inside_outside(scores, torch.tensor([5, 3]))
    for row, length in enumerate([5, 3]):
        trees = [
            sum(scores[row, end - start - 1, start] for start, end in parents(tree))
            for tree in all_trees(0, length)
        ]
        total = torch.stack(trees).logsumexp(0) + scores[row, 0, :length].sum()
        assert totals[row].item() == pytest.approx(total.item(), abs=1e-4)
        assert torch.allclose(marginals[row], torch.autograd.grad(total, scores)[0][row], atol=1e-4)
