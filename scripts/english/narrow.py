"""Cut a model's BiLSTM down to the units that have the largest weights on what follows them."""

from __future__ import annotations

import argparse

import numpy as np

from fastrnn.modelfile import Model, read_model, write_model

WAYS = ("forward", "backward")


def narrow(model: Model, width: int) -> None:
    """The layers add to one sum, so a unit is kept in all of them or in none."""
    tensors, old, layers = model.tensors, model.settings["lstm_width"], model.settings["layers"]
    readers = [*(f"lstm.{layer}" for layer in range(1, layers)), "leaf"]
    sizes = [np.square(tensors[name]).sum(axis=1) for name in readers]
    worth = sum(size / size.sum() for size in sizes).reshape(2, old)
    units = np.sort(np.argsort(-worth)[:, :width])
    gates = (units[:, None] + old * np.arange(3)[:, None]).reshape(2, -1)
    for name in readers:
        tensors[name] = tensors[name][np.append(units[0], old + units[1])]
    for layer in range(layers):
        for name in (f"lstm.{layer}", f"lstm.{layer}.bias"):
            tensors[name] = tensors[name][..., np.append(gates[0], 3 * old + gates[1])]
        for way, rows, columns in zip(WAYS, units, gates, strict=True):
            tensors[f"lstm.{layer}.{way}"] = tensors[f"lstm.{layer}.{way}"][np.ix_(rows, columns)]
    model.settings["lstm_width"], model.compact = width, []


def main() -> None:
    """Write the narrower model. It needs more training before it is of use."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model")
    options.add_argument("width", type=int)
    options.add_argument("output")
    args = options.parse_args()
    model = read_model(args.model)
    narrow(model, args.width)
    write_model(model, args.output)


if __name__ == "__main__":
    main()
