"""A pretrained transformer's files: finding them, checking them and reading their weights.

This is the only module of fastrnn that uses the network, and only to fetch a file that is missing.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats
from fastrnn.base.atomic import replacing
from fastrnn.base.extras import require
from fastrnn.encoders.transformer.cache import cache_folder
from fastrnn.errors import InputError

WEIGHTS, TOKENIZER, CONFIG = "model.safetensors", "tokenizer.json", "config.json"
ARCHITECTURES = {"bert": "BERT", "roberta": "RoBERTa", "xlm-roberta": "XLM-R"}
# Each matrix of a layer, with the parts of the pretrained layer that stand side by side in it.
MATRICES = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "attention_output": ("attention.output.dense",),
    "intermediate": ("intermediate.dense",),
    "output": ("output.dense",),
}
NORMS = ("attention.output.LayerNorm", "output.LayerNorm")


@dataclass(frozen=True)
class Pretrained:
    """What a model file records of its pretrained transformer."""

    name: str  # on the Hugging Face Hub, or of a folder without its path
    revision: str  # the commit on the Hub; empty if the weights came from a folder
    weights_sha256: str
    tokenizer_sha256: str
    layers: int
    width: int
    heads: int
    intermediate_width: int
    first_position: int  # RoBERTa does not use the first rows of its table of positions
    positions: int  # the most word pieces in a sequence
    epsilon: float  # of layer normalization

    def matrix_shapes(self) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each of MATRICES."""
        width, wide = self.width, self.intermediate_width
        shapes = (width, 3 * width), (width, width), (width, wide), (wide, width)
        return dict(zip(MATRICES, shapes, strict=True))


def _sha256(path: Path) -> str:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _download(name: str, file: str, revision: str | None) -> Path:
    """The path of a file in the Hub's local cache, which fetches it if it is not there."""
    hub = require("huggingface_hub", "transformer")
    try:
        return Path(hub.hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The Hub's client raises the errors of several libraries.
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise InputError(
            f"cannot get {file} of {name} from Hugging Face: {cause.rstrip('.')}. Try again, or "
            f"name a folder that holds {CONFIG}, {TOKENIZER} and {WEIGHTS} with --encoder"
        ) from None


def _shape_settings(path: Path, source: str) -> dict[str, Any]:
    """The fields of `Pretrained` that come from a `config.json`."""
    try:
        config = json.loads(path.read_bytes())
        kind = config["model_type"]
        if kind not in ARCHITECTURES:
            known = ", ".join(ARCHITECTURES.values())
            raise InputError(f"{source}: its architecture is {kind}, and fastrnn has only {known}")
        for key, value in (("hidden_act", "gelu"), ("position_embedding_type", "absolute")):
            if config.get(key, value) != value:
                raise InputError(f"{source}: its {key} is {config[key]}, and must be {value}")
        first_position = 0 if kind == "bert" else config["pad_token_id"] + 1
        return {
            "layers": config["num_hidden_layers"],
            "width": config["hidden_size"],
            "heads": config["num_attention_heads"],
            "intermediate_width": config["intermediate_size"],
            "first_position": first_position,
            "positions": config["max_position_embeddings"] - first_position,
            "epsilon": float(config.get("layer_norm_eps", 1e-12)),
        }
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not the configuration of a transformer: {error}") from None


def _location_file(weights_sha256: str) -> Path:
    """A model file holds no path, so the cache records the folder in which weights were seen."""
    return cache_folder() / f"{weights_sha256}.location"


# The folders that this process has been told of, by the checksum of their weights.
_known_folders: dict[str, Path] = {}


def remember_folder(pretrained: Pretrained, folder: str | os.PathLike[str]) -> None:
    """Read these pretrained weights from `folder` from now on. Reading them checks them."""
    path = Path(folder).absolute()
    if not (path / WEIGHTS).is_file():
        raise InputError(f"{os.fspath(folder)}: there is no {WEIGHTS} in such a folder")
    _known_folders[pretrained.weights_sha256] = path


def describe(source: str) -> dict[str, Any]:
    """The record of the transformer in a folder, or with this name on the Hub."""
    is_folder = os.path.isdir(source)

    def path_of(file: str) -> Path:
        return Path(source, file) if is_folder else _download(source, file, None)

    config = path_of(CONFIG)
    shape = _shape_settings(config, source)
    pretrained = Pretrained(
        name=Path(source).absolute().name if is_folder else source,
        revision="" if is_folder else config.parent.name,
        weights_sha256=_sha256(path_of(WEIGHTS)),
        tokenizer_sha256=_sha256(path_of(TOKENIZER)),
        **shape,
    )
    if is_folder:
        remember_folder(pretrained, source)
    return asdict(pretrained)


def _folder_of(pretrained: Pretrained) -> Path | None:
    if pretrained.weights_sha256 in _known_folders:
        return _known_folders[pretrained.weights_sha256]
    with suppress(OSError):
        folder = Path(os.fsdecode(_location_file(pretrained.weights_sha256).read_bytes()))
        if (folder / WEIGHTS).is_file():
            return folder
    return None


def checked_file(pretrained: Pretrained, file: str) -> Path:
    """The path of WEIGHTS or TOKENIZER, once it is known to be what the model was trained with."""
    folder = _folder_of(pretrained)
    if folder is None and not pretrained.revision:
        raise InputError(
            f"the model needs the pretrained encoder {pretrained.name}; "
            "name its folder with --encoder"
        )
    path = folder / file if folder else _download(pretrained.name, file, pretrained.revision)
    expected = pretrained.weights_sha256 if file == WEIGHTS else pretrained.tokenizer_sha256
    if _sha256(path) != expected:
        remedy = "" if folder else f"; delete {path.resolve()} to fetch it again"
        raise InputError(
            f"{path}: the checksum is wrong, so this is not the {pretrained.name} "
            f"that the model was trained with{remedy}"
        )
    if folder and file == WEIGHTS:
        with suppress(OSError, InputError):
            cache_folder().mkdir(parents=True, exist_ok=True)
            with replacing(_location_file(expected)) as location:
                location.write(os.fsencode(folder))
    return path


class LayerWeights(NamedTuple):
    """One pretrained layer. The queries are divided by the square root of a head's width."""

    weights: dict[str, Floats]  # for each of MATRICES, of shape (inputs, outputs)
    biases: dict[str, Floats]
    norms: Floats  # shape (2, 2, width): the gain and the bias of each of NORMS


class Embeddings(NamedTuple):
    """The transformer's input layer."""

    pieces: np.typing.NDArray[np.float16]  # shape (vocabulary, width)
    positions: Floats  # shape (positions, width), with the vector of the first segment added
    norm: Floats  # shape (2, width)


class WeightsFile:
    """A checked file of pretrained weights. It is mapped into memory for one tensor at a time."""

    def __init__(self, pretrained: Pretrained) -> None:
        from safetensors import SafetensorError, safe_open

        self.pretrained, self.path = pretrained, checked_file(pretrained, WEIGHTS)
        try:
            with safe_open(self.path, "numpy") as file:
                names = file.keys()
        except SafetensorError as error:
            raise InputError(f"{self.path}: not a safetensors file: {error}") from None
        # A name may start with the architecture, and older files have other names for norms.
        self.names = {
            name.removeprefix("bert.")
            .removeprefix("roberta.")
            .replace(".gamma", ".weight")
            .replace(".beta", ".bias"): name
            for name in names
        }

    def _tensor(self, name: str, *shape: int, dtype: Any = np.float32) -> Any:
        """A tensor, where -1 in `shape` stands for any size."""
        from safetensors import safe_open

        if name not in self.names:
            raise InputError(f"{self.path}: there is no tensor {name}")
        try:
            with safe_open(self.path, "numpy") as file:
                tensor = file.get_tensor(self.names[name])
        except TypeError as error:
            raise InputError(f"{self.path}: cannot read {name}: {error}") from None
        if tensor.ndim != len(shape) or any(
            wanted not in (-1, size) for size, wanted in zip(tensor.shape, shape, strict=True)
        ):
            raise InputError(f"{self.path}: {name} has the shape {tensor.shape}, not {shape}")
        return tensor.astype(dtype, copy=False)

    def _norm(self, name: str) -> Floats:
        width = self.pretrained.width
        return np.stack([self._tensor(f"{name}.{part}", width) for part in ("weight", "bias")])

    def embeddings(self) -> Embeddings:
        """Read the input layer."""
        width, first = self.pretrained.width, self.pretrained.first_position
        rows = first + self.pretrained.positions
        positions = self._tensor("embeddings.position_embeddings.weight", rows, width)[first:]
        return Embeddings(
            self._tensor("embeddings.word_embeddings.weight", -1, width, dtype=np.float16),
            positions + self._tensor("embeddings.token_type_embeddings.weight", -1, width)[0],
            self._norm("embeddings.LayerNorm"),
        )

    def norms(self, index: int) -> Floats:
        """Read one layer's gains and biases of NORMS, of shape (2, 2, width)."""
        return np.stack([self._norm(f"encoder.layer.{index}.{name}") for name in NORMS])

    def layer(self, index: int) -> LayerWeights:
        """Read one layer."""
        prefix, weights, biases = f"encoder.layer.{index}", {}, {}
        for name, (inputs, outputs) in self.pretrained.matrix_shapes().items():
            parts = [f"{prefix}.{part}" for part in MATRICES[name]]
            size = outputs // len(parts)
            rows = [self._tensor(f"{part}.weight", size, inputs) for part in parts]
            weights[name] = np.concatenate(rows).T
            biases[name] = np.concatenate([self._tensor(f"{part}.bias", size) for part in parts])
        width = self.pretrained.width
        for x in (weights["qkv"], biases["qkv"]):
            x[..., :width] *= (width // self.pretrained.heads) ** -0.5
        return LayerWeights(weights, biases, self.norms(index))
