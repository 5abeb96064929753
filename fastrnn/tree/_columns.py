"""Trees that the second release pickled name `unpickle` in this module."""

from fastrnn.forest._columns import unpickle

__all__ = ["unpickle"]
