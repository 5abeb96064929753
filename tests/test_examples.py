"""The programs in examples/, run as a user would. Clusters are local, on the loopback address."""

import gzip
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
from support.paths import ROOT

import fastrnn

EXAMPLES = ROOT / "examples"


def needs(module):
    return pytest.mark.skipif(not find_spec(module), reason=f"{module} is not installed")


def run(example, *arguments):
    command = [sys.executable, EXAMPLES / example, *arguments]
    settings = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, capture_output=True, text=True, env=settings, timeout=300)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("example", "name", "options"),
    [
        ("with_dask.py", "corpus.txt", ["--workers", "2", "--block", "300"]),
        ("with_dask.py", "corpus.txt.gz", ["--workers", "1"]),
        pytest.param(
            "with_spark.py",
            "corpus.txt",
            ["--master", "local[2]", "--partitions", "12"],
            marks=needs("pyspark"),
        ),
    ],
)
def test_two_workers_give_the_trees_of_one_process(tmp_path, example, name, options):
    lines = [f"Café {n} sold (about) {n * n} buns. We ate." if n % 7 else "" for n in range(120)]
    text = "".join(f"{line}\n" for line in lines).encode()
    packed = name.endswith(".gz")
    (tmp_path / name).write_bytes(gzip.compress(text) if packed else text)
    run(example, tmp_path / name, tmp_path / "trees", *options)
    parts = sorted((tmp_path / "trees").glob("part-*"))
    assert len(parts) > (0 if packed else 10)
    assert "".join(part.read_text(encoding="utf-8") for part in parts).splitlines() == [
        "\t".join(map(str, trees)) for trees in fastrnn.load().parse_documents(lines, threads=1)
    ]


ROWS = [{"id": "007", "text": "Owls hoot. Bats fly."}, {"id": "008", "text": None}]


def with_trees(en):
    return [row | {"trees": list(map(str, en.parse_text(row["text"] or "")))} for row in ROWS]


def json_rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@needs("pandas")
def test_pandas_gets_a_row_for_each_sentence(en, tmp_path):
    (tmp_path / "in.csv").write_text("id,text\n007,Owls hoot. Bats fly.\n008,\n")
    run("with_pandas.py", tmp_path / "in.csv", tmp_path / "out")
    assert json_rows(tmp_path / "out") == [
        {"id": "007", "sentence": tree.text, "tree": str(tree)}
        for tree in en.parse_text(ROWS[0]["text"])
    ]


@needs("pyarrow")
def test_parquet_gets_a_column(en, tmp_path):
    from pyarrow import Table, parquet

    parquet.write_table(Table.from_pylist(ROWS), tmp_path / "in")
    run("with_parquet.py", tmp_path / "in", tmp_path / "out")
    assert parquet.read_table(tmp_path / "out").to_pylist() == with_trees(en)


@needs("datasets")
def test_a_dataset_gets_a_column(en, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    run("with_datasets.py", tmp_path / "in.jsonl", tmp_path / "out")
    assert json_rows(tmp_path / "out") == with_trees(en)
