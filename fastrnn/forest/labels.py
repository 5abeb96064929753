"""Labels: the wrappers around a sentence, and the parts of one such as `NP-SBJ-1`."""

import re
from functools import lru_cache

TOP = "TOP"
# Labels that treebanks and other parsers put around a whole sentence.
WRAPPERS = frozenset({"", TOP, "ROOT", "VROOT", "S1"})
TRACE = "-NONE-"

# A label between hyphens (-LRB-) is whole, and so is one with no letter after its hyphen ($-).
_CATEGORY = re.compile(r"-\w+-|.+?(?=[-=]\w|;.|$)")
_INDEX = re.compile(r"(?<=.)[-=]\d+(?=$|[-=;])")
_FEATURES = re.compile(r"(?<=.)##.*")


@lru_cache(maxsize=1 << 14)
def without_indices(label: str) -> str:
    """A label without co-indices and SPMRL features: `NP-SBJ-1##case=nom##` gives `NP-SBJ`."""
    return _INDEX.sub("", _FEATURES.sub("", label))


@lru_cache(maxsize=1 << 14)
def category(label: str) -> str:
    """A label without function tags either: `NP-SBJ-1` and `NP;*SBJ*` give `NP`."""
    match = _CATEGORY.match(without_indices(label))
    return match[0] if match else label


@lru_cache(maxsize=1 << 14)
def functions(label: str) -> tuple[str, ...]:
    """The function tags of a label: `PP-LOC-PRD=2` gives `("LOC", "PRD")`."""
    tail = without_indices(label)[len(category(label)) :]
    return tuple(filter(None, re.split("[-=]", tail.partition(";")[0])))
