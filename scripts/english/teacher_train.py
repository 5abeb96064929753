"""Fine-tune the teacher on MASC and CRAFT train. A stopped run goes on from its checkpoint."""

from __future__ import annotations

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import torch
from teacher_model import Teacher, make_batch, word_pieces
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

import fastrnn

LONGEST, BATCH_PIECES, SHARDS = 90, 520, 2
ENCODER_RATE, HEAD_RATE, WARM_UP = 1e-4, 1e-3, 0.04
CHECKPOINT_EVERY = 200


class Example(NamedTuple):
    """A gold tree as the teacher reads it."""

    pieces: list[list[int]]
    tags: list[str]
    chains: dict[tuple[int, int], tuple[str, ...]]


def read_examples(path: Path) -> list[Example]:
    """The trees of a treebank that are short enough to train on."""
    examples = []
    for tree in fastrnn.read_trees(path):
        if len(tree.leaves()) <= LONGEST:
            chains: dict[tuple[int, int], tuple[str, ...]] = {}
            for node in list(tree.subtrees())[1:]:
                if node.word is None:
                    span = (node.start, node.end)
                    chains[span] = (*chains.get(span, ()), node.label)
            examples.append(Example(word_pieces(tree.leaves()), [t for _, t in tree.pos()], chains))
    return examples


def plan_batches(corpora: dict[str, list[Example]], passes: dict[str, int]) -> list[list[Example]]:
    """Every batch of the run, in order. Each holds sentences of about one length."""
    rng, timed = random.Random(0), []
    for name, examples in corpora.items():
        for done in range(passes[name]):
            batch: list[Example] = []
            sizes = [(sum(map(len, e.pieces)) + 2, rng.random(), e) for e in examples]
            for size, _, example in sorted(sizes, key=lambda row: row[:2]):
                if size * (len(batch) + 1) > BATCH_PIECES:
                    timed.append(((done + rng.random()) / passes[name], batch))
                    batch = []
                batch.append(example)
            timed.append(((done + rng.random()) / passes[name], batch))
    return [batch for _, batch in sorted(timed, key=lambda row: row[0])]


class Trainer:
    """Adam on float32 weights, with gradients from a copy in the CPU's fastest float type."""

    def __init__(self, teacher: Teacher) -> None:
        self.teacher = teacher.train()
        named = [(name, p) for name, p in teacher.named_parameters() if p.requires_grad]
        self.weights = [p for _, p in named]
        self.exact = [p.detach().clone() for p in self.weights]
        teacher.to(fastest_float())
        self.rates = [HEAD_RATE if name.startswith("head") else ENCODER_RATE for name, _ in named]
        self.optimizers = [
            torch.optim.AdamW([p], betas=(0.9, 0.98), eps=1e-6, fused=True) for p in self.exact
        ]
        self.tag_ids = {tag: i for i, tag in enumerate(teacher.tags)}
        self.chain_ids = {chain: i for i, chain in enumerate(teacher.chains)}
        self.pool = ThreadPoolExecutor(SHARDS, initializer=torch.set_num_threads, initargs=(1,))

    def gradients(self, examples: list[Example]) -> tuple[Tensor, ...]:
        """The gradient of one batch's loss."""
        tags = [torch.tensor([self.tag_ids[tag] for tag in e.tags]) for e in examples]
        phrases = [
            (row, end - start - 1, start, self.chain_ids.get(chain, self.chain_ids[chain[-1:]]))
            for row, example in enumerate(examples)
            for (start, end), chain in example.chains.items()
        ]
        loss = self.teacher.loss(
            make_batch([example.pieces for example in examples]),
            pad_sequence(tags, batch_first=True, padding_value=-100),
            torch.tensor(phrases, dtype=torch.long).view(-1, 4),
        )
        return torch.autograd.grad(loss / BATCH_PIECES, self.weights)

    def step(self, batches: list[list[Example]], scale: float) -> None:
        """One update from some batches, at `scale` times the full learning rates."""
        gradients = list(self.pool.map(self.gradients, batches))

        def update(index: int) -> None:
            exact, optimizer = self.exact[index], self.optimizers[index]
            exact.grad = sum(shard[index] for shard in gradients).float()
            optimizer.param_groups[0]["lr"] = self.rates[index] * scale
            optimizer.step()
            exact.grad = None
            self.weights[index].data.copy_(exact)

        list(self.pool.map(update, range(len(self.exact))))

    def save(self, path: Path, step: int) -> None:
        """Write a checkpoint atomically."""
        states = [optimizer.state_dict() for optimizer in self.optimizers]
        torch.save({"step": step, "exact": self.exact, "adam": states}, path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)

    def restore(self, path: Path) -> int:
        """Load a checkpoint and return its step."""
        saved = torch.load(path)
        for index, optimizer in enumerate(self.optimizers):
            self.exact[index].copy_(saved["exact"][index])
            self.weights[index].data.copy_(saved["exact"][index])
            optimizer.load_state_dict(saved["adam"][index])
        return int(saved["step"])


def fastest_float() -> torch.dtype:
    """bfloat16 where the CPU multiplies it natively."""
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def main() -> None:
    """Train, and write `teacher.pt` in the work folder."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    options.add_argument("--masc", type=int, default=3, help="passes over MASC")
    options.add_argument("--craft", type=int, default=1, help="passes over CRAFT")
    args = options.parse_args()
    passes = {"masc": args.masc, "craft": args.craft}
    torch.set_num_threads(1)
    torch.manual_seed(0)
    corpora = {name: read_examples(args.data / name / "train.mrg") for name in passes}
    examples = [example for corpus in corpora.values() for example in corpus]
    counts = Counter(chain for example in examples for chain in example.chains.values())
    chains = {c for c, count in counts.items() if count >= 10} | {c[-1:] for c in counts}
    tags = sorted({tag for example in examples for tag in example.tags})
    trainer = Trainer(Teacher(tags, [(), *sorted(chains)]))
    batches = plan_batches(corpora, passes)
    steps, checkpoint = len(batches) // SHARDS, args.work / "teacher-checkpoint.pt"
    first, started = trainer.restore(checkpoint) if checkpoint.exists() else 0, time.time()
    for step in range(first, steps):
        scale = min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP))
        trainer.step(batches[step * SHARDS : (step + 1) * SHARDS], scale)
        if (step + 1) % 10 == 0:
            print(f"step {step + 1} of {steps}, {time.time() - started:.0f} s", flush=True)
        if (step + 1) % CHECKPOINT_EVERY == 0:
            trainer.save(checkpoint, step + 1)
    teacher = trainer.teacher
    saved = {"tags": teacher.tags, "chains": teacher.chains, "weights": teacher.state_dict()}
    torch.save(saved, args.work / "teacher.part")
    (args.work / "teacher.part").replace(args.work / "teacher.pt")


if __name__ == "__main__":
    main()
