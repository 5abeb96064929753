"""The one reader and writer of model files: safetensors, with one JSON value as metadata."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Tensors
from fastrnn.base.atomic import replacing
from fastrnn.base.blas import has_room
from fastrnn.base.settings import S, SettingError, changed
from fastrnn.errors import InputError
from fastrnn.migrations import FORMAT_VERSION, pickled_model, upgrade_model

STATE = "training."
_KEY = "fastrnn"
_SCALES = ":scales"
_SHIPPED = os.path.join(os.path.dirname(__file__), "data")
_SUFFIX = ".safetensors"
_SECTIONS = ("settings", "vocabularies", "provenance", "checkpoint")
# Trained weights are near 1. Under this bound, no score can overflow.
LARGEST_WEIGHT = 1e4


@dataclass
class Model:
    """Everything in a model file.

    `compact` stores the look-up tables that it names in int8 and other tensors in float16. In
    memory tensors are float32, but for the tables of a model that is read with `widen=False`.
    A checkpoint has its progress in `checkpoint`, and tensors whose names start with STATE.
    """

    kind: str
    settings: dict[str, Any]
    vocabularies: dict[str, list[Any]]
    tensors: Tensors
    provenance: dict[str, Any] = field(default_factory=dict)
    checkpoint: dict[str, Any] = field(default_factory=dict)
    compact: list[str] = field(default_factory=list)
    source: str = "the model"
    format: int = FORMAT_VERSION  # of the file that it was read from

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state if "format" in state else pickled_model(state))

    def settings_as(self, defaults: S) -> S:
        """The settings that the dataclass `defaults` has fields for, checked."""
        try:
            return changed(defaults, self.settings)
        except SettingError as error:
            raise self.refuse(str(error)) from None

    def refuse(self, cause: str) -> InputError:
        """The error for a model whose parts do not fit."""
        return InputError(f"{self.source}: not a valid model: {cause}")

    @property
    def language(self) -> str:
        """The name of the language whose tokenizer, splitter and head rules go with the model."""
        return str(self.settings.get("language", "english"))

    def tensor_names(self) -> set[str]:
        """The names of the tensors, without those that hold an int8 table's scales."""
        return self.tensors.keys() - {name + _SCALES for name in self.compact}

    def widened(self, but: Collection[str] = ()) -> Model:
        """The model with its tensors in float32, but for any int8 tables with these names."""
        kept = {name: x for name, x in self.tensors.items() if name.removesuffix(_SCALES) in but}
        rest = {name: x for name, x in self.tensors.items() if name not in kept}
        return replace(self, tensors=_widened(rest) | kept)

    def int8_table(self, name: str) -> tuple[NDArray[np.int8], Floats]:
        """A look-up table as a compact file stores it: whole numbers, and each row's scale."""
        values, scales = _in_int8(self.tensors, name)
        return values, scales.astype(np.float32)

    def without_checkpoint(self) -> Model:
        """The model alone, if this is a checkpoint."""
        tensors = {name: x for name, x in self.tensors.items() if not name.startswith(STATE)}
        return replace(self, tensors=tensors, checkpoint={})

    def check_shapes(self, shapes: Mapping[str, tuple[int, ...]]) -> None:
        """Refuse the model unless it has these tensors, with these shapes and sane values."""
        for name, shape in shapes.items():
            tensor = self.tensors.get(name)
            if tensor is None or tensor.shape != shape:
                found = "missing" if tensor is None else f"of shape {tensor.shape}"
                raise self.refuse(f"tensor {name!r} is {found}, where {shape} is needed")
            scales = self.tensors.get(name + _SCALES) if tensor.dtype == np.int8 else None
            if not is_sane(tensor if scales is None else 127 * scales):
                raise self.refuse(f"tensor {name!r} holds infinite or huge values")

    def strings(self, name: str) -> list[str]:
        """A vocabulary that must be a list of strings."""
        values = self.vocabularies.get(name)
        if not isinstance(values, list) or not set(map(type, values)) <= {str}:
            raise self.refuse(f"vocabulary {name!r} is not a list of strings")
        return values


def is_sane(tensor: NDArray[Any]) -> bool:
    """Whether every value is a number of moderate size."""
    return not tensor.size or bool(-LARGEST_WEIGHT < tensor.min() <= tensor.max() < LARGEST_WEIGHT)


def shipped_models() -> list[str]:
    """The names of the models in the package."""
    return sorted(name[: -len(_SUFFIX)] for name in os.listdir(_SHIPPED) if name.endswith(_SUFFIX))


def locate(model: str) -> str:
    """The path of a model. A shipped name wins over a file's."""
    if model in shipped_models():
        return os.path.join(_SHIPPED, model + _SUFFIX)
    return model


def _checksum(header: dict[str, Any], stored: Mapping[str, NDArray[Any]]) -> int:
    total = zlib.crc32(json.dumps(header, sort_keys=True).encode())
    for name in sorted(stored):
        total = zlib.crc32(f"{name} {stored[name].dtype} {stored[name].shape}".encode(), total)
        total = zlib.crc32(stored[name].reshape(-1).data, total)
    return total


def _in_int8(tensors: Tensors, name: str) -> tuple[NDArray[np.int8], NDArray[np.float16]]:
    table: NDArray[Any] = tensors[name]
    if table.dtype == np.int8:
        return table, tensors[name + _SCALES].astype(np.float16)
    # Scales that are exact in float16 come back the same when a loaded model is saved.
    scales = (np.abs(table).max(axis=1) / 127).clip(1e-4).astype(np.float16)
    return np.rint(table / scales[:, None]).clip(-127, 127).astype(np.int8, order="C"), scales


def _stored(model: Model) -> dict[str, NDArray[Any]]:
    stored: dict[str, NDArray[Any]] = {}
    names = model.tensor_names()
    for name, tensor in model.tensors.items():
        if name not in names:
            continue
        if name in model.compact:
            stored[name], stored[name + _SCALES] = _in_int8(model.tensors, name)
        elif model.compact and not name.startswith(STATE):
            stored[name] = tensor.astype(np.float16, order="C")
        else:
            stored[name] = np.ascontiguousarray(tensor, np.float32)
    return stored


def _widened(stored: Mapping[str, NDArray[Any]]) -> Tensors:
    tensors = {}
    for name, tensor in stored.items():
        if tensor.dtype == np.int8:
            tensors[name] = tensor.astype(np.float32)
            tensors[name] *= stored[name + _SCALES].astype(np.float32)[:, None]
        elif not name.endswith(_SCALES):
            tensors[name] = tensor.astype(np.float32, copy=False)
    return tensors


def as_saved(model: Model) -> Tensors:
    """The tensors as they will be once the model has been saved and read again."""
    return _widened(_stored(model))


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write atomically. Equal models give equal bytes."""
    from safetensors.numpy import save

    stored = _stored(model)
    header = {"format": FORMAT_VERSION, "kind": model.kind}
    header = json.loads(json.dumps(header | {name: getattr(model, name) for name in _SECTIONS}))
    header["checksum"] = _checksum(header, stored)
    content = save(stored, {_KEY: json.dumps(header, sort_keys=True, separators=(",", ":"))})
    with replacing(path) as file:
        file.write(content)


def _read_parts(path: str, name: str) -> tuple[Any, dict[str, NDArray[Any]]]:
    from safetensors import SafetensorError, safe_open

    try:
        with open(path, "rb") as file:
            looks_ours = _KEY.encode() in file.read(40)
    except OSError as error:
        shipped = ", ".join(shipped_models())
        raise InputError(f"{name}: {error.strerror} (the shipped models are {shipped})") from None
    try:
        with safe_open(path, "numpy") as parts:
            metadata = parts.metadata() or {}
            if _KEY in metadata:
                # Where memory runs out, safetensors prints a panic and raises no MemoryError.
                if not has_room(os.path.getsize(path) + (2 << 20)):
                    raise MemoryError("there is no room for the model")
                names = parts.keys()
                return json.loads(metadata[_KEY]), {key: parts.get_tensor(key) for key in names}
    except (SafetensorError, OSError, ValueError, TypeError, AttributeError, RecursionError):
        if looks_ours:
            raise InputError(f"{name}: the model file is truncated or damaged") from None
    raise InputError(f"{name}: not a fastrnn model file")


def read_model(model: str | os.PathLike[str], *, widen: bool = True) -> Model:
    """Read a shipped model or a file. Each kind of model checks its own shapes afterwards.

    Without `widen`, tables that are stored in int8 stay so, which is how `Pipeline` wants them.
    """
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"a model is named by a string or a path, not by {type(model).__name__}")
    name = os.fspath(model)
    if not isinstance(model, str) and name in shipped_models():
        name = os.path.join(os.curdir, name)
    header, stored = _read_parts(locate(name), name)
    version = header.get("format") if isinstance(header, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{name}: the model has format {version}, and this fastrnn reads up to "
            f"{FORMAT_VERSION}; upgrade fastrnn"
        )
    if version not in range(1, FORMAT_VERSION + 1) or header.pop("checksum", None) != _checksum(
        header, stored
    ):
        raise InputError(f"{name}: the model file is damaged: its checksum is wrong")
    compact = sorted(key for key, tensor in stored.items() if tensor.dtype == np.int8)
    if (
        not isinstance(header.get("kind"), str)
        or not all(isinstance(header.get(section), dict) for section in _SECTIONS)
        or not all(tensor.dtype in (np.int8, np.float16, np.float32) for tensor in stored.values())
        or not all(
            stored[key].ndim == 2 and np.shape(stored.get(key + _SCALES, 0)) == (len(stored[key]),)
            for key in compact
        )
    ):
        raise InputError(f"{name}: not a valid model: a part is missing or of the wrong type")
    sections = {section: header[section] for section in _SECTIONS}
    with np.errstate(all="ignore"):
        floats = {
            key: x if key in compact else np.asarray(x, np.float32) for key, x in stored.items()
        }
        tensors = _widened(floats) if widen else floats
    facts = {"kind": header["kind"], "compact": compact, "source": name, "format": version}
    return Model(tensors=tensors, **upgrade_model(sections | facts))
