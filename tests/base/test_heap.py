"""Free pages go back to the system in a long run."""

import ctypes
from types import SimpleNamespace

from support.sentences import ENGLISH

from fastrnn.base.heap import release_free_pages
from fastrnn.io.reader import Reader
from fastrnn.io.sources import plan_reading
from fastrnn.io.streaming import stream


def test_a_long_run_trims_the_heap_now_and_then(en, tmp_path, monkeypatch):
    trims, path = [], tmp_path / "one.txt"
    path.write_text("It works.\n")
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(malloc_trim=trims.append))
    outcomes = stream(Reader(plan_reading([str(path)] * 35), ENGLISH), en._pipeline.parse, id, 2)
    assert sum(outcome.sentences for outcome in outcomes) == 35
    assert [pad.value for pad in trims] == [0, 0]


def test_a_c_library_that_cannot_trim_is_left_alone(monkeypatch):
    opened = []
    monkeypatch.setattr(ctypes, "CDLL", opened.append)
    release_free_pages()
    assert opened == [None]
