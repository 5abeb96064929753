"""Settings as frozen dataclasses whose fields carry their own help and limits."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from fastrnn.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
S = TypeVar("S", bound="DataclassInstance")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class SettingError(InputError):
    """An unknown setting or option, or a value that it cannot take."""


def setting(
    default: T,
    about: str,
    low: float = 0,
    high: float = 1,
    choices: tuple[str, ...] = (),
) -> T:
    """A field. A number lies between `low` and `high`; a string is one of `choices`, if given."""
    limits = {"about": about, "low": low, "high": high, "choices": choices}
    return dataclasses.field(default=default, metadata=limits)


def _checked(field: dataclasses.Field[Any], given: object) -> object:
    kind: Any = type(field.default)
    limits = field.metadata
    value: Any = None
    if kind is bool:
        value, wanted = _TRUTH.get(str(given).lower()), "true or false"
    elif kind is str:
        wanted = " or ".join(limits["choices"]) or "text"
        if isinstance(given, str) and given in (limits["choices"] or (given,)):
            value = given
    else:
        wanted = f"a {'whole ' * (kind is int)}number from {limits['low']} to {limits['high']}"
        try:
            number = kind(str(given))
            value = number if limits["low"] <= number <= limits["high"] else None
        except ValueError:
            pass
    if value is None:
        raise SettingError(f"{field.name} must be {wanted}, not {given!r}")
    return value


def changed(settings: S, changes: Mapping[str, object]) -> S:
    """A copy with those of `changes` that name its fields, checked. Values may be strings."""
    fields = [field for field in dataclasses.fields(settings) if field.name in changes]
    return dataclasses.replace(settings, **{f.name: _checked(f, changes[f.name]) for f in fields})


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """An argument that must be a whole number in a range."""
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise SettingError(f"{name} must be a whole number, not {value!r}")
    number: int = value.__index__()
    if not low <= number <= high:
        raise SettingError(f"{name} must be from {low} to {high}, not {number}")
    return number
