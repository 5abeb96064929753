"""The command line as real processes: streams, limits, faults and exit statuses."""

import gzip
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import COMMAND, invoke
from support.paths import STORED

from fastrnn.training.recipes import RECIPES

TINY = str(STORED / "chart-1.safetensors")
SMALL = [
    f"--set={pair}"
    for pair in ("layers=1", "lstm_width=16", "width=16", "word_width=8", "buckets=64")
]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def leaves(output):
    return [nltk.Tree.fromstring(line).leaves() if line else [] for line in output.split("\n")[:-1]]


def test_each_line_gets_a_line():
    result = invoke("parse", stdin=b"Rain fell. We ran.\n\n \t\nSee page(s) [3] :(")
    assert result.exit_code == 0 and result.stderr == ""
    last = ["See", "page", "-LRB-", "s", "-RRB-", "-LSB-", "3", "-RSB-", ":-LRB-"]
    assert leaves(result.stdout) == [["Rain", "fell", ".", "We", "ran", "."], [], [], last]
    assert invoke("parse").output == ""


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n")), max_size=5))
def test_any_lines_give_as_many_trees(lines):
    result = invoke(
        "parse", "--model", TINY, stdin="".join(f" {line}\n" for line in lines).encode()
    )
    assert result.exit_code == 0 and len(leaves(result.stdout)) == len(lines)


def test_files_saved_in_other_ways_parse_alike():
    text = "Zoë’s kiln cracked.\n\nWhy?\n"
    forms = [text.encode("utf-8-sig"), text.replace("\n", "\r\n").encode("utf-16")]
    forms += [gzip.compress(text.replace("\n", "  \r").encode()), text.strip().encode()]
    expected = invoke("parse", stdin=text.encode()).stdout
    assert [invoke("parse", stdin=form).stdout for form in forms] == [expected] * 4
    assert invoke("parse", "--encoding", "cp1252", stdin=text.encode("cp1252")).stdout == expected


def test_input_modes():
    assert leaves(invoke("parse", "--input", "tokens", stdin=b"can't  re-do.").stdout) == [
        ["can't", "re-do."]
    ]
    text = invoke("parse", "--input", "text", stdin=b"Mr. Poe came\nlate. We ate.\n").stdout
    assert leaves(text) == [["Mr.", "Poe", "came", "late", "."], ["We", "ate", "."]]
    tagged = invoke("parse", "--input", "tagged", stdin=b"1/2/CD cup/ODD\nno tags\n(/(\n")
    assert tagged.exit_code == 1 and "line 2: refused: 'no' is not word/TAG" in tagged.stderr
    assert "(CD 1/2)" in tagged.stdout and "(ODD cup)" in tagged.stdout
    assert leaves(tagged.stdout) == [["1/2", "cup"], [], ["-LRB-"]]


def test_threads_print_the_same_bytes(sample):
    text = "".join(f"{' '.join(tree.leaves())}\n" for tree in sample * 12).encode()
    one, three = (invoke("parse", "--threads", n, stdin=text).stdout for n in "13")
    assert one == three == "".join(one.splitlines(True)[:300]) * 12


def test_limits_touch_only_their_own_line():
    result = invoke(
        "parse", stdin=b"Go.\n" + b"ab " * 700_000 + b"\n" + b"so , " * 300 + b"\nStop.\n"
    )
    assert result.exit_code == 1 and [len(words) for words in leaves(result.stdout)] == [
        2,
        0,
        600,
        2,
    ]
    assert "line 2: refused: it is longer than 1 MiB" in result.stderr
    assert "line 3: its 600 tokens are parsed in pieces" in result.stderr


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        ("parse absent.txt", 1, "absent.txt: no such file"),
        ("parse latin.txt", 1, "latin.txt, line 2"),
        ("parse --model latin.txt", 1, "latin.txt: not a fastrnn model"),
        ("parse latin.txt --output latin.txt", 1, "latin.txt: the output is also an input"),
        ("parse --beam 999", 2, "beam must be from 1 to 256"),
        ("parse --threads 0", 2, "threads must be"),
        ("parse --colour", 2, "--colour"),
        ("train bad.mrg", 1, "bad.mrg, line 2"),
        ("train --output no/model", 1, "no/model: cannot write"),
        ("train --set rate", 2, "KEY=VALUE"),
        ("train --set speed=9", 2, "no setting 'speed'"),
        ("info bad.mrg", 1, "bad.mrg: not a fastrnn model"),
    ],
)
def test_faults_get_one_line(args, status, message):
    Path("latin.txt").write_bytes(b"\xef\xbb\xbfFine.\nd\xe9j\xe0\n")
    Path("bad.mrg").write_text("(S (V Go))\n(S (V Go)\n")
    result = invoke(*args.split())
    assert (
        result.exit_code == status and message in result.stderr and result.stderr.count("\n") == 1
    )


@pytest.mark.slow
def test_train_info_and_eval_with_no_treebank():
    trained = invoke("train", "--passes", "2", *SMALL)
    assert trained.exit_code == 0 and "sample" in trained.stderr and "pass 2" in trained.stderr
    facts = json.loads(invoke("info", "model.safetensors", "--json").stdout)
    assert facts["settings"]["width"] == 16 and facts["provenance"]["corpora"] == ["sample.mrg"]
    assert f"instruction_set: {facts['instruction_set']}" in invoke("info").stdout
    Path("gold.mrg").write_text("(TOP (S (NP (DT The) (NN cat)) (VP (VBD sat)) (. .)))")
    assert json.loads(invoke("eval", "gold.mrg", "--json").stdout)["f1"] == 100


def test_help_lists_everyday_options_first():
    everyday, research = invoke("parse", "--help").stdout.split("Research options:")
    assert "--format" in everyday and "--nudge" in research and "--nudge" not in everyday


def test_the_command_offers_every_recipe():
    assert f"[{'|'.join(RECIPES)}]" in invoke("train", "--help").stdout


@pytest.mark.slow
def test_malformed_trees_can_be_skipped_and_counted():
    Path("some.mrg").write_text("(TOP (S (V Go)))\n(TOP (S (V )))\n(TOP (S (V Run)))\n")
    result = invoke("train", "some.mrg", "--skip-malformed", "--passes", "1", *SMALL)
    assert (
        result.exit_code == 0
        and "some.mrg, line 2" in result.stderr
        and "Skipped 1" in result.stderr
    )


def test_the_instruction_set_can_be_forced():
    env = os.environ | {"FASTRNN_ISA": "portable"}
    assert b"instruction_set: portable" in subprocess.check_output([*COMMAND, "info"], env=env)


def test_a_line_is_answered_before_the_next_one_comes():
    with subprocess.Popen(
        [*COMMAND, "parse"], env=os.environ | {"LC_ALL": "C"}, **PIPES
    ) as process:
        for word in ("Üben", "東"):
            process.stdin.write(f"{word}\n".encode())
            process.stdin.flush()
            assert word in process.stdout.readline().decode()
    assert process.returncode == 0


def test_a_closed_pipe_ends_quietly():
    Path("many.txt").write_text("The kettle boiled.\n" * 50000)
    with subprocess.Popen([*COMMAND, "parse", "many.txt"], **PIPES) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


@linux
def test_ctrl_c_ends_a_long_parse_quietly():
    def hear_ctrl_c():
        """A test run in the background passes on an ignored SIGINT."""
        signal.signal(signal.SIGINT, signal.default_int_handler)

    command = [*COMMAND, "parse", "--exact"]
    with subprocess.Popen(command, preexec_fn=hear_ctrl_c, **PIPES) as process:
        for line in (b"Go.\n", b"and so " * 100000 + b"\n"):
            process.stdin.write(line)
            process.stdin.flush()
            if len(line) < 10:
                process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"") and process.returncode == 130


@linux
@pytest.mark.parametrize("args", [["parse", "many.txt"], ["train", "--passes", "1", *SMALL]])
@pytest.mark.slow
def test_a_full_disk_leaves_the_older_file_whole(args):
    import resource

    Path("many.txt").write_text("The kettle boiled.\n" * 500)
    Path("out").write_text("older")
    result = subprocess.run(
        [*COMMAND, *args, "--output", "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        capture_output=True,
    )
    assert result.returncode == 1 and b"out: cannot write" in result.stderr
    assert Path("out").read_text() == "older" and sorted(os.listdir()) == ["many.txt", "out"]


@linux
def test_a_full_standard_output_is_an_error():
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [*COMMAND, "parse"], input=b"Go.\n", stdout=full, stderr=subprocess.PIPE
        )
    assert (
        result.returncode == 1 and result.stderr.count(b"\n") == 1 and b"No space" in result.stderr
    )


@linux
@pytest.mark.slow
def test_killed_training_resumes_to_the_same_model():
    train = [*COMMAND, "train", "--passes", "12", "--patience", "0", "--resume", *SMALL]
    for stop in (b"pass 2 ", b"pass 9 "):
        with subprocess.Popen([*train, "--output", "killed"], **PIPES) as process:
            assert any(line.startswith(stop) for line in process.stderr)
            process.kill()
    for name in ("killed", "whole"):
        subprocess.run([*train, "--output", name], check=True, capture_output=True)
    assert Path("killed").read_bytes() == Path("whole").read_bytes()
