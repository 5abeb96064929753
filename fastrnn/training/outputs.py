"""A run's files: checked before it starts, held by one run at a time, and never lost."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count

import filelock

from fastrnn.base.atomic import check_output, is_special
from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.modelfile import Model, write_model


def _unused(path: str) -> str:
    """`path` with the first number after it that names no file."""
    return next(f"{path}.{n}" for n in count(1) if not os.path.lexists(f"{path}.{n}"))


@dataclass(frozen=True)
class Outputs:
    """Where a run writes. None stands for a file that is not wanted."""

    model: str | None = None
    log: str | None = None
    plot: str | None = None

    @classmethod
    def of(cls, *paths: FilePath | None) -> Outputs:
        """From a user's paths, of which the null device is no file."""
        names = (None if path is None else os.fspath(path) for path in paths)
        return cls(*(None if name == os.devnull else name for name in names))

    @property
    def checkpoint(self) -> str | None:
        """The checkpoint lies beside the model."""
        return None if self.model is None else f"{self.model}.checkpoint"

    def check(self, inputs: Iterable[object]) -> None:
        """Refuse a path that cannot be written, or that is among `inputs`."""
        for path in filter(None, (self.model, self.checkpoint, self.plot)):
            if is_special(path):
                raise InputError(
                    f"{path}: cannot write: it is a pipe or a device, "
                    "and training needs a file that it can write again after each pass"
                )
        taken: list[FilePath] = [item for item in inputs if isinstance(item, str | os.PathLike)]
        for output in (self.model, self.checkpoint, self.log, self.plot):
            if output is not None:
                check_output(output, taken)
                taken.append(output)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs from writing this model. A run that was killed holds no claim."""
        if self.model is None:
            yield
            return
        folder, name = os.path.split(os.path.realpath(self.model))
        lock = filelock.FileLock(os.path.join(folder, f".{name[:200]}.lock"), blocking=False)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise InputError(
                f"{self.model}: another run is training this model; "
                "wait for it to end, or choose another output"
            ) from None
        try:
            yield
        finally:
            with suppress(OSError):
                os.unlink(lock.lock_file)
            lock.release()

    def keep_earlier_checkpoint(self, say: Callable[[str], None]) -> None:
        """Move an earlier run's checkpoint out of a new run's way."""
        if self.checkpoint is None or not os.path.exists(self.checkpoint):
            return
        kept = _unused(self.checkpoint)
        try:
            os.rename(self.checkpoint, kept)
        except OSError as error:
            raise InputError(f"{self.checkpoint}: cannot move it aside: {error.strerror}") from None
        say(
            f"warning: an earlier run's checkpoint is kept as {kept}; "
            f"to go on with that run, rename it {self.checkpoint} and use --resume"
        )

    def write_finished(self, model: Model) -> None:
        """Write the run's result, beside its path if that cannot be replaced.

        On Windows, a file cannot be replaced while another program has it open.
        """
        if self.model is None:
            return
        try:
            write_model(model, self.model)
        except InputError as error:
            spare = _unused(self.model)
            try:
                write_model(model, spare)
            except InputError:
                raise error from None
            raise InputError(f"{error}; the model is in {spare} instead") from None
