"""The recipe is a folder of scripts, which the sdist lacks."""

import importlib

import pytest
from paths import ROOT


@pytest.fixture
def script(monkeypatch):
    """Imports one of the scripts by name."""
    folder = ROOT / "scripts" / "english"
    if not folder.exists():
        pytest.skip("the recipe is not here")
    monkeypatch.syspath_prepend(folder)
    return importlib.import_module
