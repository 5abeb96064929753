"""Trees that the second release pickled name `unpickle` in this module."""

from fastrnn.migrations.trees import StoredTree as unpickle  # noqa: F401
