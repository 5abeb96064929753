"""The component behind `nlp.add_pipe("fastrnn")`.

Importing this module registers its attributes, which is all that reading a saved Doc needs.
"""

# This comes first, so that a missing spaCy gives the error that names the extra.
import fastrnn.integrations._factory  # noqa: F401
from fastrnn.integrations._common import NonConstituentException
from fastrnn.integrations._component import Component
from fastrnn.integrations._noun_chunks import noun_chunks

__all__ = ["Component", "NonConstituentException", "noun_chunks"]

# Pipelines that the first release pickled name the class here.
_Component = Component
