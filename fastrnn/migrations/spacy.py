"""spaCy components that earlier releases stored."""

from typing import Any


def pickled_component(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled component, with the defaults of those that it lacks."""
    return {"_options": {}} | state
