"""Forgets the rare words that a model gained after its draft, which would double its file."""

from __future__ import annotations

import argparse
from dataclasses import replace
from pathlib import Path

from fastrnn.modelfile import as_saved, read_model, write_model


def main() -> None:
    """Write the model with the draft's words alone."""
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "draft", "output"):
        options.add_argument(name, type=Path)
    args = options.parse_args()
    model, words = read_model(args.model), read_model(args.draft).vocabularies["words"]
    if model.vocabularies["words"][: len(words)] != words:
        options.error(f"{args.model} was not trained from {args.draft}")
    tensors = as_saved(model)
    tensors["words"] = tensors["words"][: 1 + len(words)]  # row 0 is the unknown word
    vocabularies = model.vocabularies | {"words": words}
    write_model(replace(model, tensors=tensors, vocabularies=vocabularies), args.output)


if __name__ == "__main__":
    main()
