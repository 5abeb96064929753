"""Add a column of trees to a Parquet table with Dask."""

import argparse

import dask
import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
from dask.distributed import Client

import fastrnn
from fastrnn.integrations.arrow import TREES, parse_batches


def add_trees(part: pd.DataFrame, parser: fastrnn.Parser) -> pd.DataFrame:
    # Dask keeps the cores busy, so each task takes one thread.
    batches = parse_batches(pa.table({"text": part["text"]}), parser, threads=1)
    trees = pa.chunked_array([batch["trees"] for batch in batches], TREES.type)
    return part.assign(trees=pd.arrays.ArrowExtensionArray(trees))


def parse_table(source: str, output: str, parser: fastrnn.Parser) -> None:
    # Arrow's types keep every value as it is. NumPy's would make floats of integers with nulls.
    table = dd.read_parquet(source, dtype_backend="pyarrow", index=False, split_row_groups=True)
    columns = add_trees(dd.utils.make_meta(table), parser)
    # Each worker loads the parser once. Unlike scattered data, it outlives the loss of a worker.
    parsed = table.map_partitions(add_trees, dask.delayed(parser), meta=columns)
    parsed.to_parquet(output, write_index=False, name_function="part-{:06}.parquet".format)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", help="a Parquet file or folder with a column named text")
    options.add_argument("output", help="a new folder of Parquet files")
    options.add_argument("--model", default="en")
    options.add_argument("--scheduler", help="a cluster's address; by default a local one starts")
    options.add_argument("--workers", type=int, default=2, help="processes of the local cluster")
    given = options.parse_args()

    local = {"n_workers": given.workers, "threads_per_worker": 1, "host": "127.0.0.1"}
    local |= {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with Client(given.scheduler) if given.scheduler else Client(**local):
        parse_table(given.table, given.output, fastrnn.load(given.model))


if __name__ == "__main__":
    main()
