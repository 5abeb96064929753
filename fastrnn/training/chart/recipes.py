"""The recipes of the chart parser: `default`, `paper` and `transformer`."""

from __future__ import annotations

from dataclasses import replace

from fastrnn.chart.model import KIND, Architecture
from fastrnn.training.chart.distillation import Distillation
from fastrnn.training.chart.initial import Vocabulary
from fastrnn.training.chart.learner import ChartLearner
from fastrnn.training.chart.noise import Noise
from fastrnn.training.chart.objective import Objective
from fastrnn.training.learner import Data, Recipe
from fastrnn.training.optimizer import Schedule

DEFAULT = Recipe(
    ChartLearner,
    (
        Architecture(joint_decoding=True),
        Vocabulary(),
        Objective(every_node=True, rival_beam=2),
        Noise(),
        Distillation(),
        Schedule(precision="int8"),
        Data(),
    ),
    KIND,
    Architecture,
    takes_vectors=True,
    takes_teacher=True,
    # A new tag or label starts far behind the old ones, so their layers learn faster.
    fine_tuning={
        "rate": 0.0005,
        "label_rate": 10,
        "dropout": 0.2,
        "word_dropout": 0.1,
        "warm_up": 10,
    },
    derived=frozenset({"feature_hash", "rbm_units", "rbm_weight", "network_weight", "calibrated"}),
)

PAPER = replace(
    DEFAULT,
    settings=(
        Architecture(
            encoder="window",
            normaliser="cased-1",
            word_width=100,
            buckets=0,
            width=100,
            key_width=0,
            wide_context=False,
            label_context=False,
            nudge_step=8.0,
        ),
        Vocabulary(),
        Objective(every_node=True, rival_beam=4, tree_weight=1.0, dropout=0.25),
        Noise(word_dropout=0.5, recase=0.0, hints=0.0),
        Distillation(),
        Schedule(
            optimizer="muon",
            rate=0.004,
            decay=0.25,
            batch_tokens=2048,
            average=1.0,
            precision="bfloat16",
        ),
        Data(),
    ),
)

# This takes the place of the default recipe wherever the encoder is a pretrained transformer.
TRANSFORMER = replace(
    DEFAULT,
    settings=(
        Architecture(
            encoder="transformer", joint_decoding=True, width=192, leaf_width=512, key_width=128
        ),
        Vocabulary(compact=True, binarized_labels=False),
        Objective(every_node=True, rival_beam=2, dropout=0.1),
        Noise(word_dropout=0.0, recase=0.04),
        Distillation(),
        Schedule(
            rate=0.0012,
            label_rate=2.0,
            decay=0.0,
            anneal=True,
            batch_tokens=768,
            average=0.0,
            precision="int8",
        ),
        Data(),
    ),
    passes=4,
    takes_vectors=False,
    fine_tuning={"rate": 0.0005, "label_rate": 6, "warm_up": 10},
)
