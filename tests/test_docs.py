"""The manual's examples run, and its settings are the code's."""

import re
import subprocess
import sys
from dataclasses import fields

import pytest
from support.paths import ROOT

from fastrnn.training.recipes import RECIPES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.mark.slow
@pages_with("python")
def test_python_examples(page, tmp_path):
    """A comment that starts with `#> ` shows a line that the example prints."""
    program = "\n".join(blocks(page, "python"))
    (tmp_path / "example.py").write_text(program, "utf-8")
    done = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == re.findall(r"^ *#> ?(.*)$", program, re.M)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.slow
@pages_with("console")
def test_shell_examples_print_what_is_shown(page, tmp_path):
    define = f'fastrnn() {{ "{sys.executable}" -m fastrnn "$@"; }}; '
    for command, shown in re.findall(
        r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M
    ):
        done = subprocess.run(
            ["bash", "-c", define + command], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        assert done.stdout.strip("\n") == shown.strip("\n")


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_setting_is_documented(recipe):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    assert [name for name in RECIPES[recipe].names() if f"`{name}`" not in manual] == []


def test_the_manual_has_the_defaults():
    page, recipe = (ROOT / "docs" / "training.md").read_text("utf-8"), RECIPES["default"]
    for group in recipe.settings:
        for name in {field.name for field in fields(group)} - recipe.derived:
            assert f"`{name}` ({getattr(group, name)})".lower() in page.lower()
