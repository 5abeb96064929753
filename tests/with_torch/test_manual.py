"""The manual's commands that show no output run, on small stand-ins for the user's files."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from support import tiny_transformer as tiny
from support.cli import invoke, output_of
from support.paths import ROOT

from fastrnn.modelfile import locate

TREEBANKS = ["TREEBANK", "GOLD", "UNSEEN", "my-trees.mrg"]
TREEBANKS += [f"{folder}{x}.mrg" for folder in ("", "icon/") for x in ("train", "dev", "test")]
PAGES = {}
for page in sorted((ROOT / "docs").glob("*.md")):
    script = "".join(re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S))
    if commands := re.findall(r"(?m)^fastrnn (.*)", script.replace("\\\n", "")):
        PAGES[page.name] = commands


@pytest.fixture
def stand_ins(tmp_path, monkeypatch, sample):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FASTRNN_CACHE", "cache")
    Path("icon").mkdir()
    for name in ("sentences.txt", "text.txt", "indonesian.txt"):
        Path(name).write_text("".join(f"{tree.text}\n" for tree in sample[:100]), "utf-8")
    trees = output_of("parse", "text.txt", "--function-tags")
    for name in TREEBANKS:
        Path(name).write_text(trees, "utf-8")
    for name in ("train.conllu", "dev.conllu"):
        output_of("parse", "text.txt", "--output", name)
    shutil.copy(locate("en"), "chart.safetensors")
    folder = tiny.write_pretrained(Path("FacebookAI/xlm-roberta-base"))
    assert invoke("train", "GOLD", "--encoder", folder, "--passes", 1, "-o", "tiny").exit_code == 0


@pytest.mark.parametrize("page", PAGES)
def test_each_command_succeeds(stand_ins, page):
    for command in PAGES[page]:
        arguments = shlex.split(command.replace("en-transformer", "tiny"), comments=True)
        result = invoke(*arguments, *["--passes", 1] * (arguments[0] == "train"))
        assert result.exit_code == 0, (command, result.stderr)
        assert result.stdout or "--output" in arguments or "-o" in arguments
