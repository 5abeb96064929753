"""The versions of what this release stores. Each rises when an older release would misread it."""

from fastrnn.errors import InputError

FORMAT_VERSION = 3  # of model files and checkpoints
PICKLE_VERSION = 3  # of pickled trees and parsers; the first release did not state its own


def check_version(version: int, kind: str) -> None:
    """Refuse a pickle of a later release."""
    if version > PICKLE_VERSION:
        raise InputError(f"this {kind} was pickled by a later fastrnn; upgrade to read it")
