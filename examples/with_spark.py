"""Add a column of trees to a Parquet table with Spark."""

import argparse
import os
import sys

from pyspark.sql import SparkSession
from pyspark.sql.types import ArrayType, StringType, StructField, StructType

import fastrnn
from fastrnn.integrations.arrow import parse_batches


def parse_table(spark: SparkSession, source: str, output: str, parser: fastrnn.Parser) -> None:
    table = spark.read.parquet(source)
    schema = StructType([*table.schema, StructField("trees", ArrayType(StringType()))])
    # Each Python worker loads the parser once. Spark keeps the cores busy, so it takes one thread.
    shared = spark.sparkContext.broadcast(parser)
    parsed = table.mapInArrow(lambda rows: parse_batches(rows, shared.value, threads=1), schema)
    parsed.write.parquet(output)


def connect(master: str) -> SparkSession:
    builder = SparkSession.builder.appName("fastrnn").master(master)
    # Spark's older default, INT96, would lose the time zone of a column of instants.
    builder.config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
    if master.startswith("local"):
        # Otherwise Spark looks on the PATH for Python, and listens on the network.
        for variable in ("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"):
            os.environ.setdefault(variable, sys.executable)
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder.config("spark.ui.enabled", "false").config("spark.driver.host", "127.0.0.1")
        builder.config("spark.driver.bindAddress", "127.0.0.1")
    return builder.getOrCreate()


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("table", help="a Parquet file or folder with a column named text")
    options.add_argument("output", help="a new folder of Parquet files")
    options.add_argument("--model", default="en")
    options.add_argument(
        "--master", default="local[2,4]", help="by default, two local workers and four tries a task"
    )
    given = options.parse_args()

    with connect(given.master) as spark:
        parse_table(spark, given.table, given.output, fastrnn.load(given.model))


if __name__ == "__main__":
    main()
