"""Average a model with the last weights in the checkpoint of the run that it went on from."""

from __future__ import annotations

import argparse

from fastrnn.modelfile import STATE, read_model, write_model

# The checkpoint's weights are noisier, since its learning rate was still high.
CHECKPOINT_SHARE = 0.4


def main() -> None:
    """Write the average."""
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "checkpoint", "output"):
        options.add_argument(name)
    args = options.parse_args()
    model, checkpoint = read_model(args.model), read_model(args.checkpoint)
    if model.vocabularies != checkpoint.vocabularies:
        options.error("the two have different vocabularies")
    for name, tensor in model.tensors.items():
        other = checkpoint.tensors.get(f"{STATE}weights.{name}", tensor)
        model.tensors[name] = tensor + CHECKPOINT_SHARE * (other - tensor)
    write_model(model, args.output)


if __name__ == "__main__":
    main()
