"""Which sentences are kept from training: those of the dev and test sets, and the reranker's."""

from __future__ import annotations

import re
from collections.abc import Iterable
from pathlib import Path

UNSEEN = "unseen-"  # starts the names of the parts that only the reranker learns from
_NOT_ALPHANUMERIC = re.compile(r"-[LR][RSC]B-|[\W_]")


def signature(words: Iterable[str]) -> str:
    """A sentence's letters and digits, so that case, punctuation and tokenizing do not hide it."""
    return _NOT_ALPHANUMERIC.sub("", " ".join(words)).lower()


def read_held_out(work: Path) -> set[str]:
    """The signatures of every dev and test sentence, however short."""
    return set((work / "held-out.txt").read_text("utf-8").split("\n"))
