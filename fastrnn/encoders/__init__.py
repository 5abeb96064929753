"""Encoders turn a sentence's tokens into the leaves of the chart.

`interface.py` describes what each one provides. No code outside this package asks which it has.
"""

from __future__ import annotations

import os
from importlib import import_module

from fastrnn.encoders.interface import Encoder, EncoderSettings
from fastrnn.errors import InputError
from fastrnn.modelfile import Model

# Only the module that a model needs is imported.
_CLASSES = {"bilstm": "BiLstm", "window": "Window", "transformer": "Transformer"}


def encoder_class(settings: EncoderSettings) -> type[Encoder]:
    """The class that the `encoder` setting names."""
    module = import_module(f"{__name__}.{settings.encoder}")
    result: type[Encoder] = getattr(module, _CLASSES[settings.encoder])
    return result


def encoder_of(settings: EncoderSettings, model: Model) -> Encoder:
    """The encoder of a model. Its tensors are not read until they are needed."""
    return encoder_class(settings)(settings, model)


def use_pretrained_folder(model: Model, folder: str | os.PathLike[str]) -> None:
    """Read the model's pretrained transformer from a folder, and not from Hugging Face."""
    if "pretrained" not in model.settings:
        raise InputError(f"{model.source} has no pretrained encoder, so it takes no --encoder")
    from fastrnn.encoders.transformer.encoder import pretrained_of
    from fastrnn.encoders.transformer.pretrained import remember_folder

    remember_folder(pretrained_of(model), folder)
