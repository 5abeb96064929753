"""Plain threads around compiled calls."""

from __future__ import annotations

import math
import os
import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import accumulate
from typing import TypeVar

from fastrnn.base.blas import one_blas_thread, visible_cores
from fastrnn.base.settings import whole_number
from fastrnn.errors import FastrnnError

__all__ = ["one_blas_thread", "ordered_map", "pool_of", "streamed_map", "thread_count"]

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 256
_QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))


def _read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def _quotas(root: str = "/sys/fs/cgroup", groups: str = "/proc/self/cgroup") -> Iterator[int]:
    """The CPU limits, in cores, of this process's control group and of those above it."""
    folders = [root, os.path.join(root, "cpu")]
    with suppress(OSError, ValueError):
        for line in _read(groups).splitlines():
            # Version 2 has one hierarchy and names no controller. Version 1 has a folder for each.
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            for top in {controllers, controllers and "cpu"}:
                folders += accumulate([os.path.join(root, top), *group.split("/")], os.path.join)
    for folder in folders:
        for names in _QUOTA_FILES:
            with suppress(OSError, ValueError):
                text = " ".join(_read(os.path.join(folder, name)) for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    yield math.ceil(quota / period)


def thread_count(threads: int | None) -> int:
    """Check a number of threads. The default is the number of cores that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, 1, MOST_THREADS)
    return min(visible_cores(), MOST_THREADS, *_quotas())


@contextmanager
def pool_of(threads: int) -> Iterator[ThreadPoolExecutor]:
    """A pool that does not make Ctrl-C or an error wait for its work."""
    pool, process = ThreadPoolExecutor(threads, "fastrnn"), os.getpid()
    try:
        yield pool
    finally:
        # A forked child has the pool's locks as they were, and none of its threads.
        if os.getpid() == process:
            pool.shutdown(wait=False, cancel_futures=True)


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """A lazy `map` on several threads. `items` is read in the caller's thread, a little ahead.

    An error in reading is raised after the results of all the items before it.
    """
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    process = os.getpid()
    faults: list[Exception] = []

    def readable() -> Iterator[T]:
        try:
            yield from items
        except Exception as error:
            faults.append(error)

    def oldest() -> Iterator[R]:
        yield pending.popleft().result()
        if os.getpid() != process:
            raise FastrnnError(
                "this process was forked from the one that began this parse, whose threads it "
                "does not have: begin a new parse after the fork, or use threads=1"
            )

    with pool_of(threads) as pool:
        for item in readable():
            pending.append(pool.submit(function, item))
            while pending and (len(pending) > 2 * threads or pending[0].done()):
                yield from oldest()
        while pending:
            yield from oldest()
    if faults:
        raise faults.pop()


def streamed_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """Like `ordered_map`, but a thread of its own reads `items`, so no result waits for input."""
    pending: queue.Queue[Future[R] | None] = queue.Queue(2 * threads)
    fault: BaseException | None = None

    def read() -> None:
        nonlocal fault
        try:
            for item in items:
                with _starting_threads():
                    pending.put(pool.submit(function, item))
        except MemoryError as error:
            fault = error.with_traceback(None)  # Its frames hold what filled the memory.
        except BaseException as error:
            fault = error
        with suppress(MemoryError):
            pending.put(None)

    with pool_of(threads) as pool:
        reader = threading.Thread(target=read, daemon=True)
        with _starting_threads():
            reader.start()
        # The waits are short, so that neither a signal nor the reader's death can be missed.
        while reader.is_alive() or not pending.empty():
            try:
                work = pending.get(timeout=0.5)
            except queue.Empty:
                continue
            if work is None:
                break
            yield work.result()
    if fault:
        raise fault


@contextmanager
def _starting_threads() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise MemoryError("there is no room for another thread") from error
