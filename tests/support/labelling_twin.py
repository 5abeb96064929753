"""The choice of labels and tags in plain Python."""

import numpy as np

from fastrnn.chart._trees import link
from support.chart_twin import log_softmax


def nodes_of(trees):
    """The rows of nodes for binary trees that are lists of spans in preorder."""
    nodes = np.zeros((sum(map(len, trees)), 4), np.int32)
    nodes[:, :2] = [span for tree in trees for span in tree]
    link(nodes)
    return nodes


def chain_options(scores, first_phrase, is_root=False, required=False):
    """A node's three likeliest chains and the empty one, each with how far it falls behind."""
    p = np.exp(log_softmax(scores))
    none = 0 if required else p[: 1 if is_root else first_phrase].sum()
    best = first_phrase + np.argsort(-p[first_phrase:])[:3]
    options = {int(chain): np.log((1 - none) * (p[chain] / p[best[0]])) for chain in best}
    options |= {0: np.log(none)} if none else {}
    return {chain: x - max(options.values()) for chain, x in options.items()}


def agreement_cost(tree, inventory, tensors):
    """What a `Tree` pays under joint decoding. The links within one node's chain are free."""
    total = 0
    for phrase in tree.subtrees(lambda node: node.word is None):
        children = phrase.children
        is_root = phrase.parent is None
        if not is_root and len(children) == 1 and children[0].word is None:
            continue
        parent = -1 if is_root else inventory.labels.index(phrase.label)
        names = [inventory.names.index(child.label) for child in children]
        for at, name in enumerate(names):
            total += tensors["agreement.children"][
                parent, name, (at == 0) + 2 * (at == len(names) - 1)
            ]
        if not tensors["agreement.heads"][parent, names].any():
            total += tensors["agreement.headless"][parent]
    return total
