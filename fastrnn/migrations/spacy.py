"""spaCy components that earlier releases stored."""

from typing import Any


def pickled_component(state: dict[str, Any]) -> dict[str, Any]:
    """The attributes of a pickled component, with the defaults of those that it lacks."""
    return {"name": "fastrnn", "assigns": [], "_options": {}, "_error_handler": None} | state


def serialized_component(content: bytes) -> dict[str, bytes] | None:
    """The files of a component whose `to_bytes` gave a bare model file, or None for any other."""
    # A model file starts with the length of its JSON header, in eight bytes.
    return {"model.safetensors": content} if content[8:9] == b"{" else None
