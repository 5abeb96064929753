"""Real processes with closed streams, signals, terminals and little memory."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support.cli import COMMAND
from support.paths import STORED

from fastrnn.cli import terminal

PARSE = [*COMMAND, "parse", "--model", str(STORED / "chart-1.safetensors")]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's shell and limits")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("Go.\n")


def shell(rest, before=""):
    command = ["bash", "-c", f'{before} "$@" {rest}', "bash", *PARSE]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


def test_a_closed_standard_error_ends_no_work():
    Path("long").write_text("so " * 401)
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as gone:
        assert subprocess.run([*PARSE, "long", "-o", "one"], stderr=gone).returncode == 0
    assert shell("long -o two <&- >&- 2>&-").returncode == 0
    assert Path("one").read_text() == Path("two").read_text()
    assert Path("one").read_text().count(" so)") == 401


@pytest.mark.slow
def test_training_outlives_the_reader_of_its_messages():
    small = [f"--set={name}=8" for name in ("lstm_width", "width", "word_width", "buckets")]
    command = [*COMMAND, "train", "-o", "model", "--passes", "1", *small]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        process.stdout.close()
    assert process.returncode == 0 and Path("model").exists()


def test_a_closed_standard_output_gets_one_line():
    result = shell("a >&-")
    assert result.returncode == 1
    assert result.stderr == "Error: cannot write the output: standard output is closed\n"


def test_output_by_the_name_of_a_stream_is_appended():
    Path("log").write_text("earlier\n")
    assert shell("a -o /dev/stdout >> log").returncode == 0
    assert Path("log").read_text().startswith("earlier\n(TOP")


def test_a_run_never_reads_its_own_output():
    result = shell("a b > b")
    assert (result.returncode, Path("b").read_text()) == (1, "")
    assert "b: the output is also an input" in result.stderr


def test_a_late_fault_leaves_the_finished_part():
    Path("late").write_bytes(b"Go.\n" * 5 + b"\0\n")
    Path("out").write_text("older")
    result = shell("late -o out")
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert "line 6" in result.stderr and "the finished part is in out.partial" in result.stderr
    assert (Path("out").read_text(), Path("out.partial").read_text().count("\n")) == ("older", 5)


@pytest.mark.parametrize("stop", ["SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_older_output_and_the_finished_part(stop):
    Path("out").write_text("older")
    partial = Path("out.partial")
    with subprocess.Popen([*PARSE, "-o", "out"], **PIPES) as process:
        process.stdin.write(b"Go.\n")
        process.stdin.flush()
        while process.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.02)
        time.sleep(0.02)
        process.send_signal(signal.Signals[stop])
        ending = process.wait(), process.stderr.read()
    if stop == "SIGTERM":
        assert ending == (143, b"stopped; the finished part is in out.partial\n")
    assert sorted(os.listdir()) == ["a", "out", "out.partial"]
    assert Path("out").read_text() == "older" and partial.read_text().startswith("(TOP")


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ([], '{"text": "Go"}\n\n'),
        (["--input", "csv"], "id,text\n1,Go\n"),
        ([], "1\tGo" + "\t_" * 8 + "\n\n"),
    ],
)
def test_a_row_from_a_pipe_is_answered_at_once(options, rows):
    with subprocess.Popen([*PARSE, *options], **PIPES) as process:
        process.stdin.write(rows.encode())
        process.stdin.flush()
        assert b" Go)" in process.stdout.readline()


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan maps terabytes")
def test_blas_does_not_spin_when_memory_is_short():
    result = shell("a --exact", "ulimit -v 300000;")
    assert (result.returncode, result.stderr) == (1, "Error: out of memory\n")


@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="ASan maps terabytes")
def test_a_row_that_fills_the_memory_ends_the_run():
    Path("rows.jsonl").write_text('{"text": "Go."}\n{"text": [' + "{}," * 15_000_000 + "0]}\n")
    result = shell("rows.jsonl --threads 1", "ulimit -v 600000;")
    assert (result.returncode, result.stderr) == (1, "Error: out of memory\n")


def test_a_model_that_does_not_fit_in_memory_is_no_panic():
    program = """
import resource, safetensors, fastrnn.modelfile as models
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
limit = used + models.os.path.getsize(models.locate("en")) * 3 // 2
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
models.read_model("en")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.stderr.endswith("MemoryError: there is no room for the model\n")


def test_a_terminal_gets_a_prompt_with_line_editing():
    import pty

    def shown_until(text):
        shown = b""
        while text not in shown:
            shown += os.read(ours, 1000)
        return shown

    ours, theirs = pty.openpty()
    settings = os.environ | {"TERM": "dumb", "INPUTRC": os.devnull}
    with subprocess.Popen(PARSE, stdin=theirs, stdout=theirs, stderr=theirs, env=settings) as run:
        os.close(theirs)
        shown_until(b"> ")
        # Ctrl-A goes to the start of the line, and Ctrl-P recalls the last one.
        for keys in (b"wls\x01O\n", b"\x10\n"):
            os.write(ours, keys)
            assert b" Owls)" in shown_until(b")\r\n> ")
        os.write(ours, b"\x04")
    os.close(ours)
    assert run.returncode == 0


@pytest.mark.parametrize("shown", [True, False])
def test_a_long_run_shows_its_progress(monkeypatch, capsys, shown):
    monkeypatch.setattr(terminal, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    bar = terminal.ProgressBar(200, shown=shown)
    bar.advance(1234, 50)
    bar.say("Error: [b]\x1b]0;title")
    bar.close()
    printed = capsys.readouterr().err
    assert [part in printed for part in ("1,234 sentences", "25%")] == [shown] * 2
    assert "Error: [b]\ufffd]0;title\n" in printed
