"""The output formats of `fastrnn parse`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from fastrnn.pipeline import Pipeline
from fastrnn.request import Request


@dataclass(frozen=True)
class Format:
    """How trees are printed."""

    style: str = "brackets"
    select: Sequence[str] = ()
    nbest: int | None = None
    confidence: bool = False

    def check(self, pipeline: Pipeline) -> None:
        pass

    def head(self) -> bytes:
        return b""

    def tail(self) -> bytes:
        return b""

    def render(self, pipeline: Pipeline, request: Request) -> bytes:
        return pipeline.brackets(request)
