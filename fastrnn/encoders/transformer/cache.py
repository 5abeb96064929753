"""The cache of packed transformers. Each is a folder of arrays, which are mapped into memory.

Every file is written atomically, and two processes write the same bytes, so no lock is needed.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.atomic import replacing
from fastrnn.base.extras import require
from fastrnn.errors import InputError

# When another transformer is packed, all but this many of those used last are deleted.
KEPT = 4
Arrays = Mapping[str, NDArray[Any]]


def cache_folder() -> Path:
    """The folder that FASTRNN_CACHE names, or else the platform's own cache for fastrnn."""
    platformdirs = require("platformdirs", "transformer")
    return Path(os.environ.get("FASTRNN_CACHE") or platformdirs.user_cache_dir("fastrnn"))


def read_cached(key: str, names: Iterable[str]) -> Arrays | None:
    """The arrays that were stored under `key`, or None unless all of them are whole."""
    folder = cache_folder() / f"packed-{key}"
    try:
        arrays = {name: np.load(folder / f"{name}.npy", mmap_mode="r") for name in names}
    except (OSError, ValueError, EOFError):
        return None
    with suppress(OSError):
        os.utime(folder)
    return {name: np.asarray(x) for name, x in arrays.items()}


def write_cached(key: str, arrays: Arrays) -> None:
    """Store arrays under `key`. If the disk is full or read-only, they are simply not cached."""
    folder = cache_folder() / f"packed-{key}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for stale in sorted(folder.parent.glob("packed-*"), key=os.path.getmtime)[:-KEPT]:
            shutil.rmtree(stale, ignore_errors=True)
        for name, array in arrays.items():
            with replacing(folder / f"{name}.npy") as file:
                np.save(file, array)
    except (OSError, InputError):
        shutil.rmtree(folder, ignore_errors=True)
