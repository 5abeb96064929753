"""Add a column of trees to a Parquet file of any size, a batch of rows at a time."""

import argparse

import pyarrow.parquet as pq

import fastrnn
from fastrnn.integrations.arrow import TREES, parse_batches


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", help="a Parquet file with a column named text")
    options.add_argument("output", help="a new Parquet file")
    given = options.parse_args()

    source = pq.ParquetFile(given.table, pre_buffer=False)
    schema = source.schema_arrow.append(TREES)
    # The mode "x" refuses to write over a file, which could be the input.
    with open(given.output, "xb") as file, pq.ParquetWriter(file, schema) as writer:
        for batch in parse_batches(source.iter_batches(batch_size=4096), fastrnn.load()):
            writer.write(batch)


if __name__ == "__main__":
    main()
