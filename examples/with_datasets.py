"""Add a column of trees to a Hugging Face dataset."""

import argparse

import pyarrow as pa
from datasets import Dataset

import fastrnn
from fastrnn.integrations.arrow import parse_batches


def add_trees(table: pa.Table, parser: fastrnn.Parser) -> pa.Table:
    return pa.Table.from_batches(parse_batches(table, parser))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", help="a Parquet file with a column named text")
    options.add_argument("output", help="a new Parquet file")
    given = options.parse_args()

    # In the Arrow format, no column is converted to Python objects and back.
    dataset = Dataset.from_parquet(given.table).with_format("arrow")
    parsed = dataset.map(add_trees, batched=True, fn_kwargs={"parser": fastrnn.load()})
    parsed.to_parquet(given.output)


if __name__ == "__main__":
    main()
