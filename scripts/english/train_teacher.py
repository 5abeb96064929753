"""Fine-tunes the teacher on all the gold corpora at once. It resumes from its checkpoint."""

from __future__ import annotations

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from records import RECORD, UNKNOWN, Names, Records, read_labels
from safetensors.torch import save_file
from teacher import BATCH_PIECES, Batch, Pieces, Teacher, batch_of, groups, thread_pool, word_pieces
from texts import check_not_held_out, read_text

from fastrnn.base.atomic import replacing

# The share of each corpus that a pass sees. CRAFT is as large as MASC, and of one narrow kind.
SHARES = {"masc": 1.0, "craft": 0.375, "ewt": 0.75, "eslspok": 0.5}
BATCHES_A_STEP, RATE, WARM_UP = 4, 8e-4, 0.04
CHECKPOINT_SECONDS = 300


def plan(text: Pieces, shares: NDArray[np.float64], passes: int) -> list[NDArray[np.int64]]:
    """The sentences of every batch of the run."""
    rng, batches = np.random.default_rng(0), []
    credit = rng.random(len(shares))
    for _ in range(passes):
        due, credit = np.divmod(credit + shares, 1)
        own = list(groups(text, rng.permutation(np.flatnonzero(due)), BATCH_PIECES))
        batches += [own[index] for index in rng.permutation(len(own))]
    return batches


def targets(records: Records, batch: Batch) -> dict[str, torch.Tensor]:
    """Each field of the batch's records. Padding is unknown, with no depth and no head."""
    padded = records[batch.tokens]
    padded[batch.tokens < 0] = tuple(0 if x in ("depth", "head") else UNKNOWN for x in RECORD.names)
    return {name: torch.from_numpy(padded[name].astype(np.int64)) for name in RECORD.names}


def main() -> None:
    """Write the teacher, without the pretrained weights, to OUTPUT."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("work", type=Path)
    options.add_argument("output", type=Path)
    options.add_argument("--encoder", required=True)
    for name in ("--layers", "--passes", "--threads"):
        options.add_argument(name, type=int, required=True)
    args = options.parse_args()
    torch.manual_seed(0)
    pool = thread_pool(args.threads)
    texts = {name: read_text(args.work / "gold" / f"{name}-train.txt.xz") for name in SHARES}
    for name, sentences in texts.items():
        check_not_held_out(sentences, args.work, name)
    records = np.concatenate([read_labels(args.work / "gold" / f"{x}-train.bz2")[1] for x in texts])
    text = word_pieces([words for sentences in texts.values() for words in sentences], args.encoder)
    shares = np.repeat(list(SHARES.values()), list(map(len, texts.values())))
    batches = [batch_of(text, sentences) for sentences in plan(text, shares, args.passes)]
    steps = [batches[at : at + BATCHES_A_STEP] for at in range(0, len(batches), BATCHES_A_STEP)]

    teacher = Teacher(args.encoder, args.layers, Names.read(args.work / "names.json")).train()
    learnt = [weights for weights in teacher.parameters() if weights.requires_grad]
    learnt = [weights for weights in learnt if weights.numel()]
    optimizer = torch.optim.AdamW(learnt, betas=(0.9, 0.98), eps=1e-7, fused=True)
    checkpoint, first = args.work / "teacher.checkpoint", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        teacher.load_state_dict(saved["weights"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["steps"]
    else:
        with torch.no_grad():
            sample = np.flatnonzero(np.diff(text.bounds) == np.median(np.diff(text.bounds)) // 1)
            teacher.encoder(batch_of(text, sample[:: len(sample) // 100 + 1]).pieces)
    teacher.encoder.pack(merge=False)

    def loss_and_gradient(batch: Batch) -> tuple[torch.Tensor, ...]:
        loss = teacher.loss(batch, targets(records, batch)) / (BATCH_PIECES * BATCHES_A_STEP)
        return loss.detach(), *torch.autograd.grad(loss, learnt)

    started = last_saved = time.monotonic()
    losses = []
    for step in range(first, len(steps)):
        done = (step + 1) / (len(steps) + 1)
        optimizer.param_groups[0]["lr"] = RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        loss, *gradient = map(sum, zip(*pool.map(loss_and_gradient, steps[step]), strict=True))
        for weights, own in zip(learnt, gradient, strict=True):
            weights.grad = own.contiguous()
        torch.nn.utils.clip_grad_norm_(learnt, 1.0)
        optimizer.step()
        losses.append(loss)
        if step % 20 == 0:
            loss, seconds = np.mean(losses[-20:]), time.monotonic() - started
            print(f"step {step} of {len(steps)}, loss {loss:.3f}, {seconds:.0f} s", flush=True)
        if time.monotonic() > last_saved + CHECKPOINT_SECONDS:
            state = {"weights": teacher.state_dict(), "optimizer": optimizer.state_dict()}
            with replacing(checkpoint) as file:
                torch.save(state | {"steps": step + 1}, file)
            last_saved = time.monotonic()
    shape = {"encoder": args.encoder, "layers": str(args.layers)}
    save_file({name: x.half() for name, x in teacher.state_dict().items()}, args.output, shape)


if __name__ == "__main__":
    main()
