"""Turn a CSV table of texts into a table of trees with pandas, keeping the other columns."""

import argparse

import pandas as pd
import pyarrow as pa

import fastrnn
from fastrnn.integrations.arrow import parse_batches


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", help="a CSV file with a column named text")
    options.add_argument("output", help="a JSONL file, with a row for each sentence")
    given = options.parse_args()

    # Read as strings, an id such as 007 stays as it is, and an empty cell is an empty text.
    table = pd.read_csv(given.table, dtype=str, keep_default_na=False, index_col=False)
    [parsed] = parse_batches(pa.record_batch({"text": table["text"].tolist()}), fastrnn.load())
    table["tree"] = parsed["trees"].to_pylist()
    sentences = table.drop(columns="text").explode("tree").dropna(subset="tree")
    sentences.to_json(given.output, orient="records", lines=True, force_ascii=False)


if __name__ == "__main__":
    main()
