"""What the spaCy component and the benepar interface share."""

import os
import re

from fastrnn.errors import InputError


class NonConstituentException(InputError):
    """A spaCy span that is not a node of its sentence's tree."""


def model_for(name: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """Replace the name of one of benepar's models with ours. Any other name is unchanged."""
    if not isinstance(name, str) or not re.fullmatch(r"benepar_\w+", name) or os.path.isfile(name):
        return name
    if name.startswith("benepar_en"):
        return "en-large" if name.endswith("_large") else "en"
    raise InputError(
        f"{name}: fastrnn ships only English; make a model with `fastrnn train TREEBANK`, "
        "and name its file"
    )
