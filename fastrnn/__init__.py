"""A fast constituency parser for ordinary CPUs."""

from importlib import import_module
from typing import TYPE_CHECKING

from fastrnn.errors import FastrnnError, InputError

if TYPE_CHECKING:
    from fastrnn.comparison import distance, similarity
    from fastrnn.measures import complexity
    from fastrnn.parser import Parser, load
    from fastrnn.patterns import Pattern
    from fastrnn.training import train
    from fastrnn.tree import Tree
    from fastrnn.treebanks import evaluate, read_trees

__version__ = "0.2.0"
__all__ = [
    "FastrnnError",
    "InputError",
    "Parser",
    "Pattern",
    "Tree",
    "complexity",
    "distance",
    "evaluate",
    "load",
    "read_trees",
    "similarity",
    "train",
]

# Each name is imported at first use, so that a program pays only for what it needs.
_HOMES = {
    "Parser": "parser",
    "load": "parser",
    "Pattern": "patterns",
    "complexity": "measures",
    "distance": "comparison",
    "similarity": "comparison",
    "train": "training",
    "Tree": "tree",
    "evaluate": "treebanks",
    "read_trees": "treebanks",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fastrnn' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fastrnn.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
