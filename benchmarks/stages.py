"""Where the time of a token goes, beside the least that this CPU needs for the same products.

One thread parses the text in blocks, as `fastrnn parse` does, and the engine times its own stages.
A limit is the stage's multiply-adds at the rate that our int8 kernel reaches on data in the cache.

    python benchmarks/stages.py TEXT [MODEL]
"""

from __future__ import annotations

import sys
import time
import timeit
from collections import Counter
from pathlib import Path

import numpy as np
from machine import table

from fastrnn.chart._forward import STAGE_NAMES
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.io.files import read_blocks
from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.modelfile import read_model
from fastrnn.nn._products import Matrix
from fastrnn.text._lines import line_ranges
from fastrnn.text.request import Request


def multiply_add_seconds() -> float:
    """The best that the int8 kernel does."""
    matrix = Matrix(np.ones((512, 256), np.float32), None, "int8")
    x, out = np.ones((96, 512), np.uint8), np.empty((96, 256), np.float32)
    best = min(timeit.repeat(lambda: matrix.of_bytes(x, 1, out), number=20, repeat=30))
    return best / 20 / (x.size * 256)


def measure(engine: ChartEngine, path: Path) -> Counter[str]:
    """Seconds in each step around the engine's own, and counts of tokens and nodes."""
    totals: Counter[str] = Counter()
    for block in read_blocks(path):
        times = [time.perf_counter()]
        tokens = tokenize(block.text, line_ranges(block.text))
        times.append(time.perf_counter())
        forest = engine.parse(Request(tokens))
        times.append(time.perf_counter())
        forest.brackets()
        times.append(time.perf_counter())
        totals.update(dict(zip(("tokenize", "parse", "print"), np.diff(times), strict=True)))
        totals["tokens"] += len(tokens.offsets)
        totals["nodes"] += 2 * len(tokens.offsets) - len(forest)
    return totals


def report(path: Path, model: str) -> None:
    """Print the table of stages."""
    engine = ChartEngine(read_model(model, widen=False), Search())
    totals, (state,) = measure(engine, path), engine.engine.idle_states
    tokens, seconds = totals["tokens"], dict(zip(STAGE_NAMES, state.seconds, strict=True))
    sizes = Counter({name: x.size for name, x in engine.model.tensors.items() if x.ndim == 2})
    first = sizes["lstm.0"] + sizes["window"]
    upper = sum(size for name, size in sizes.items() if name.startswith(("lstm", "leaf")))
    stages = [
        ("Tokenizing", totals["tokenize"], 0),
        ("Looking up words", seconds["look-up"], first * state.encoder.cache.misses),
        ("Encoder", seconds["encoder"], (upper - sizes["lstm.0"]) * tokens),
        ("Tags", seconds["tags"], sizes["tag"] * tokens),
        ("Span scores and pruning", seconds["pruning"], sizes["keys"] * tokens),
        ("Context of spans", seconds["context"], sizes["before"] * state.context_parts),
        ("Chart", seconds["chart"], sizes["children"] / 2 * state.chart.child_parts),
        ("Labels", seconds["labels"], sizes["chain"] * totals["nodes"]),
        ("Making the forest", totals["parse"] - sum(seconds.values()), 0),
        ("Printing", totals["print"], 0),
    ]
    stages.append(("All", sum(row[1] for row in stages), sum(row[2] for row in stages)))
    each = multiply_add_seconds()
    print(f"\nThe kernel's rate: {1e-9 / each:.0f} billion multiply-adds a second.")
    print(
        f"{state.encoder.cache.misses / tokens:.0%} of tokens miss the cache of words. A token has "
        f"{state.chart.splits / tokens:.1f} splits, and "
        f"{(state.chart.child_parts + state.context_parts) / tokens:.1f} products of a child or a "
        "context."
    )
    table(
        ["Stage", "µs a token", "Limit"],
        [
            [name, 1e6 * took / tokens, 1e6 * products * each / tokens if products else ""]
            for name, took, products in stages
        ],
    )


if __name__ == "__main__":
    report(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "en")
