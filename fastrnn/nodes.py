"""Trees that the first release pickled name `Nodes` in this module."""

from fastrnn.migrations.trees import StoredTree as Nodes  # noqa: F401
