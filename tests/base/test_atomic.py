import errno
import os
import sys
from pathlib import Path

import pytest

from fastrnn.base import atomic
from fastrnn.errors import InputError


@pytest.fixture(autouse=True)
def older(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out").write_bytes(b"older")


def saved():
    return {name: Path(name).read_bytes() for name in os.listdir()}


def test_a_complete_run_leaves_one_file():
    with atomic.partial_output("out") as write:
        write(b"one")
        assert saved() == {"out": b"older", "out.partial": b"one"}
        write(b"two")
    assert saved() == {"out": b"onetwo"}


def test_each_failed_run_keeps_its_finished_part():
    for text, notes in ((b"one", ["out.partial"]), (b"", []), (b"two", ["out.partial2"])):
        with pytest.raises(KeyboardInterrupt) as stop, atomic.partial_output("out") as write:
            write(text)
            raise KeyboardInterrupt
        expected = [f"the finished part is in {name}" for name in notes]
        assert getattr(stop.value, "__notes__", []) == expected
    assert saved() == {"out": b"older", "out.partial": b"one", "out.partial2": b"two"}


@pytest.mark.parametrize("refusals", [2, 3])
def test_a_target_that_is_open_elsewhere_is_tried_again(monkeypatch, refusals):
    """As on Windows."""
    left, replace = [PermissionError(errno.EACCES, "in use")] * refusals, os.replace

    def refusing(*paths):
        if left:
            raise left.pop()
        replace(*paths)

    monkeypatch.setattr(atomic, "_SECONDS_BEFORE_RETRIES", (0, 0))
    monkeypatch.setattr(os, "replace", refusing)
    try:
        with atomic.partial_output("out") as write:
            write(b"new")
    except InputError as error:
        assert str(error) == "out: cannot write: in use"
    assert saved() == {2: {"out": b"new"}, 3: {"out": b"older", "out.partial": b"new"}}[refusals]


def test_einval_is_a_closed_pipe_only_on_windows(monkeypatch):
    for platform, closed in (("win32", True), ("linux", False)):
        monkeypatch.setattr(sys, "platform", platform)
        assert atomic.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument")) == closed
        assert not atomic.is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "a?b"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_an_open_file_is_appended_to_and_never_replaced():
    with open("out", "ab") as log:
        os.symlink(f"/dev/fd/{log.fileno()}", "link")
        with atomic.partial_output("link") as write:
            write(b" one")
        with atomic.replacing(f"/dev/fd/{log.fileno()}") as file:
            file.write(b" two")
        with pytest.raises(InputError, match="also an input"):
            atomic.check_output("link", ["out"])
    assert Path("out").read_bytes() == b"older one two"
