"""What a chart model holds: its architecture, its inventories and the shapes of its tensors."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastrnn.base.arrays import Shapes, bounds_of
from fastrnn.base.settings import setting
from fastrnn.encoders import encoder_of
from fastrnn.encoders.interface import TABLES, Encoder, EncoderSettings
from fastrnn.forest.binarize import is_intermediate, plain_label
from fastrnn.modelfile import Model
from fastrnn.nn.dense import dense_shapes

KIND = "chart"
PHRASE_FEATURES, SENTENCE_FEATURES = 6, 3
Chain = tuple[str, ...]
_NAME = re.compile(r"[^\s()\ud800-\udfff]+")


@dataclass(frozen=True)
class Architecture(EncoderSettings):
    """The settings that a saved model needs in order to parse."""

    key_width: int = setting(
        64, "width of the cheap span score; 0 for none, and no pruning", 0, 512
    )
    wide_context: bool = setting(True, "parents see the leaves on both sides of each boundary")
    label_context: bool = setting(True, "labels see the node's parent as well as the node")
    squash: bool = setting(False, "the search sums sigmoid(r), not r")
    rbm_units: int = setting(0, "hidden units of the RBM", 0, 1024)
    rbm_weight: float = setting(0.0, "weight of the RBM's score under --rbm", 0, 100)
    network_weight: float = setting(1.0, "weight of the network's own score under --rbm", 0, 100)
    nudge_step: float = setting(2.0, "--nudge steps by this over (10 + words)", 0, 1000)
    paired_marks: bool = setting(False, "no phrase holds one bracket of a pair without the other")
    joint_decoding: bool = setting(False, "labels and tags are chosen so that they agree")
    calibrated: bool = setting(False, "confidence has been calibrated")

    @property
    def follows_paper(self) -> bool:
        """Whether this is Billingsley and Curran's model, which they score on binarized trees."""
        return self.encoder == "window"


def is_phrase(chain: Chain) -> bool:
    """Whether a node with this chain is in the unbinarized tree."""
    return bool(chain) and not is_intermediate(chain[0])


class Inventory:
    """Tags, and unary chains: the empty one, those of binarizing, then (`first_phrase`) the rest.

    `names` is the tags followed by the labels. Chain c has the names
    `chain_names[chain_bounds[c] : chain_bounds[c + 1]]`, top down.
    """

    def __init__(self, tags: Sequence[str], chains: Sequence[Chain]) -> None:
        self.tags, self.chains = list(tags), list(chains)
        self.tag_ids = {tag: i for i, tag in enumerate(tags)}
        self.chain_ids = {chain: i for i, chain in enumerate(chains)}
        self.first_phrase = sum(not is_phrase(chain) for chain in chains)
        spelled = [[plain_label(x) for x in chain] if is_phrase(chain) else [] for chain in chains]
        self.labels = sorted({label for chain in spelled for label in chain})
        self.names = self.tags + self.labels
        ids = {label: len(tags) + i for i, label in enumerate(self.labels)}
        self.chain_names = np.array([ids[x] for chain in spelled for x in chain], np.int32)
        self.chain_sizes = np.array([len(chain) for chain in spelled], np.int32)
        self.chain_bounds = bounds_of(self.chain_sizes)
        self.shortened = np.array([self.chain_ids[chain[-1:]] for chain in chains], np.int32)
        # Shape (names, chains): 1 where the chain has the name.
        self.membership = np.zeros((len(self.names), len(chains)), np.float32)
        self.membership[self.chain_names, np.repeat(np.arange(len(chains)), self.chain_sizes)] = 1


def tensor_shapes(a: Architecture, encoder: Encoder, inventory: Inventory) -> Shapes:
    """Every tensor of a model. A matrix has the shape (inputs, outputs)."""
    tags, chains = len(inventory.tags), len(inventory.chains)
    shapes = encoder.tensor_shapes(tags)
    context = a.leaf_units * (1 + a.wide_context)
    shapes |= dense_shapes("before", context, a.width)
    shapes |= {"after": (context, a.width), "edges": (2, a.leaf_units)}
    shapes |= {"children": (2 * a.width, a.width), "score": (a.width,)}
    if a.key_width:
        shapes |= dense_shapes("keys", 2 * a.leaf_units, 2 * a.key_width)
    shapes |= dense_shapes("tag", a.leaf_units, tags)
    shapes |= dense_shapes("chain", a.width * (1 + a.label_context), chains)
    if a.rbm_units:
        shapes |= dense_shapes("rbm", a.width, a.rbm_units)
        shapes |= {"rbm.shift": (a.rbm_units,), "rbm.prior": (1,)}
    if a.joint_decoding:
        pairs = len(inventory.labels) + 1, len(inventory.names)
        shapes |= {"agreement.children": (*pairs, 4), "agreement.heads": pairs}
        shapes["agreement.headless"] = pairs[:1]
    if a.calibrated:
        shapes["confidence.phrase"] = (1 + PHRASE_FEATURES,)
        shapes["confidence.sentence"] = (1 + SENTENCE_FEATURES,)
    return shapes


class ChartModel:
    """A model file's contents, checked so that compiled code can trust them."""

    def __init__(self, model: Model) -> None:
        self.file, self.tensors = model, model.tensors
        self.architecture = a = model.settings_as(Architecture())
        tags = model.strings("tags")
        chains = [tuple(chain.split()) for chain in model.strings("chains")]
        phrases = [is_phrase(chain) for chain in chains]
        if not all(map(_NAME.fullmatch, tags + [label for chain in chains for label in chain])):
            raise model.refuse("a tag or label is empty, or has a bracket or white space")
        if not tags or chains[:1] != [()] or phrases != sorted(phrases):
            raise model.refuse("it has no tags, or its label chains are out of order")
        if not {chain[-1:] for chain in chains} <= set(chains):
            raise model.refuse("a label chain ends in an unknown label")
        self.inventory = Inventory(tags, chains)
        self.encoder = encoder_of(a, model)
        shapes = tensor_shapes(a, self.encoder, self.inventory)
        model.check_shapes(shapes)
        if matrices := [x for x in model.compact if x in shapes and x not in TABLES]:
            raise model.refuse(f"tensor {matrices[0]!r} is in int8, but is no look-up table")
        # These belong to the annotation layers, which check them.
        self.other_tensors = model.tensor_names() - shapes.keys()

    @property
    def words(self) -> list[str]:
        """The words that have a row of their own."""
        return self.file.strings("words")
