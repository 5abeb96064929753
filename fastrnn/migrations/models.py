"""Models, checkpoints and pickled parsers of formats 1 and 2."""

from __future__ import annotations

from typing import Any

from fastrnn.migrations.versions import FORMAT_VERSION

Fields = dict[str, Any]

# What a setting means where a file does not name it, if that is not today's default.
_SSN_SETTINGS = {"unknown_count": 0, "rerank_gap": 0.0}
_TRAINING_SETTINGS = _SSN_SETTINGS | {
    "second_network": False,
    "joint_decoding": False,
    "morphology_units": 0,
}
_SETTING_PREFIX = "values of "


def _upgrade_checkpoint(checkpoint: Fields) -> Fields:
    """The keys that identified a run used to be parts of messages."""
    run = checkpoint.get("run", checkpoint.get("identity"))
    if not isinstance(run, dict) or not isinstance(run.get("recipe or seed"), list):
        return {}
    settings = {
        key.removeprefix(_SETTING_PREFIX): value
        for key, value in run.items()
        if key.startswith(_SETTING_PREFIX)
    }
    identity = dict(zip(("recipe", "seed"), run["recipe or seed"], strict=False)) | {
        "passes": run.get("passes, which `anneal` fixes"),
        "teacher": run.get("teacher"),
        "trees": run.get("trees"),
        "settings": _TRAINING_SETTINGS | settings,
    }
    progress = {key: x for key, x in checkpoint.items() if key not in ("run", "identity")}
    return progress | {"run": identity}


def upgrade_model(fields: Fields) -> Fields:
    """The fields of a `Model` as they are today. Its "format" stays that of its file."""
    if fields["format"] >= FORMAT_VERSION:
        return fields
    settings = {key: x for key, x in fields["settings"].items() if (key, x) != ("language", "en")}
    if fields["kind"] in ("gssn", "dssn"):
        settings = _SSN_SETTINGS | settings
    return fields | {"settings": settings, "checkpoint": _upgrade_checkpoint(fields["checkpoint"])}


def pickled_options(state: Fields) -> Fields:
    """The fields of `Options`, from the state with which the first two releases pickled it."""
    return {name: value for name, value in state.items() if name != "version"}


def pickled_model(state: Fields) -> Fields:
    """The same for a `Model`."""
    return upgrade_model({"format": state.get("version", 1)} | pickled_options(state))
