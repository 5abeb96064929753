import os
import subprocess
import sys
import threading

import pytest
from support.paths import STORED

from fastrnn.base.forks import without_fork
from fastrnn.base.threads import _quotas, streamed_map

TINY = str(STORED / "chart-1.safetensors")
forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/a/b\n", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}),
        (
            "5:cpuset:/c\n4:cpu,cpuacct:/a/b\n0::/\n",
            {
                "cpu,cpuacct/a/cpu.cfs_quota_us": "250000",
                "cpu,cpuacct/a/b/cpu.cfs_quota_us": "-1",
                "cpu,cpuacct/c/cpu.cfs_quota_us": "100000",
            },
        ),
        ("4:cpu:/seen/only/by/the/host\n", {"cpu/cpu.cfs_quota_us": "250000"}),
    ],
)
def test_the_quota_of_any_group_above_is_found(tmp_path, groups, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).with_name("cpu.cfs_period_us").write_text("100000")
    (tmp_path / "groups").write_text(groups)
    assert set(_quotas(str(tmp_path), str(tmp_path / "groups"))) == {3}


@forks
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_fork_waits_for_a_thread_that_holds_a_lock():
    lock, holding = threading.Lock(), threading.Event()

    def work():
        with without_fork(), lock:
            holding.set()
            threading.Event().wait(0.05)

    threading.Thread(target=work).start()
    holding.wait()
    if not (child := os.fork()):
        with without_fork():
            os._exit(lock.locked())
    assert os.waitpid(child, 0)[1] == 0


@forks
def test_a_child_cannot_go_on_with_its_parents_threads():
    script = f"""
import os, fastrnn
parser = fastrnn.load({TINY!r})
trees = parser.parse_many(["Go" + " " * 9999] * 100, threads=2)
next(trees)
if os.fork():
    os.wait()
    print(len(list(trees)))
else:
    try:
        list(trees)
    except fastrnn.FastrnnError as error:
        print("forked" in str(error), len(list(parser.parse_many(["Go"], threads=2))))
"""
    assert subprocess.check_output([sys.executable, "-c", script], timeout=60) == b"True 1\n99\n"


def test_results_come_before_the_reader_s_lack_of_memory():
    def items():
        yield from range(20)
        raise MemoryError

    results = []
    with pytest.raises(MemoryError):
        results.extend(streamed_map(str, items(), 2))
    assert results == [str(number) for number in range(20)]
