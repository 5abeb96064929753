"""The examples on tables, run as a user would. Clusters are local, on the loopback address."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec

import pyarrow.parquet as pq
import pytest
from support.arrow_tables import sample_table, trees_of_texts
from support.paths import ROOT

EXAMPLES = ROOT / "examples"


def needs(module):
    return pytest.mark.skipif(not find_spec(module), reason=f"{module} is not installed")


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    settings = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=settings, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def table(tmp_path):
    pq.write_table(sample_table(120), tmp_path / "in.parquet", row_group_size=10)
    return tmp_path / "in.parquet"


def check_rows(en, table, output, *, ordered=True):
    """The output holds the rows of the input, each with the trees that one process gives."""
    source, found = pq.read_table(table), pq.read_table(output)
    trees = trees_of_texts(en, source["text"].to_pylist())
    rows = [row | {"trees": own} for row, own in zip(source.to_pylist(), trees, strict=True)]
    assert (found if ordered else found.sort_by("id")).to_pylist() == rows
    for name in ("large", "day", "instant", "price"):
        assert found[name].type == source[name].type


@pytest.mark.parametrize(
    "example",
    [
        "with_parquet.py",
        pytest.param("with_datasets.py", marks=[pytest.mark.slow, needs("datasets")]),
        pytest.param("with_spark.py", marks=[pytest.mark.slow, needs("pyspark")]),
    ],
)
def test_a_table_gets_a_column_of_trees(en, table, tmp_path, monkeypatch, example):
    monkeypatch.setenv("HF_HOME", str(tmp_path / "cache"))
    run(example, table, tmp_path / "out")
    check_rows(en, table, tmp_path / "out", ordered=example != "with_spark.py")


@pytest.mark.slow
def test_dask_gives_the_same_rows_when_a_worker_is_killed(en, table, tmp_path):
    from dask.distributed import Client, WorkerPlugin

    class Crash(WorkerPlugin):
        """Ends the first worker to start a third task on a part of the table, without warning."""

        started = 0

        def transition(self, key, start, finish, **_):
            self.started += finish == "executing" and isinstance(key, tuple)
            if self.started == 3:
                with suppress(FileExistsError):
                    os.mkdir(marker)
                    os._exit(1)

    marker = tmp_path / "killed"
    with Client(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as client:
        client.register_plugin(Crash())
        run("with_dask.py", table, tmp_path / "out", "--scheduler", client.scheduler.address)
    assert marker.exists() and len(list((tmp_path / "out").iterdir())) == 12
    check_rows(en, table, tmp_path / "out")


def test_pandas_gets_a_row_for_each_sentence(en, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n007,Owls hoot. Bats fly.\n008,\n")
    run("with_pandas.py", tmp_path / "in.csv", tmp_path / "out")
    assert list(map(json.loads, (tmp_path / "out").read_text().splitlines())) == [
        {"id": "007", "tree": str(tree)} for tree in en.parse_text("Owls hoot. Bats fly.")
    ]
