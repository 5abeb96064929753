"""The share of a job's time for which the GIL is held, and what that predicts for many cores.

Each job runs twice under py-spy (`pip install py-spy`) on two threads, over the sentences of MASC
as lines or as rows. One run samples every thread that is working, and the other only the thread
that holds the GIL. Samples inside imports and the loading of the model are left out. A job that
holds the GIL for a share g of its time cannot use more than 1 / g cores, which is the prediction.
"""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
from machine import DATA, FASTRNN, introduce, table, write_lines

import fastrnn

JOBS = {
    "`parse`, lines to brackets": ["parse", "text.txt"],
    "`parse`, JSONL to JSON": ["parse", "text.jsonl", "--format", "json"],
    "`parse`, Parquet to JSON": ["parse", "text.parquet", "--format", "json"],
    "`complexity`, JSONL": ["complexity", "text.jsonl"],
}
START_UP = re.compile(rb"importlib|open_pipeline")


def samples(job: list[str], folder: str, *options: str) -> int:
    """The number of samples of one run."""
    record = ["py-spy", "record", "--nonblocking", "--rate=250", "--format=raw", "-o", "stacks"]
    command = [*record, *options, "--", *FASTRNN, *job, "--threads", "2", "--output", "out"]
    # py-spy can lose its child as that ends, and then fails after it has written the samples.
    subprocess.run(command, cwd=folder, capture_output=True, check=False)
    Path(folder, "out").unlink()
    # A stack that changed while it was read can hold any bytes.
    stacks = re.findall(rb"(?m)^(.*) (\d+)$", Path(folder, "stacks").read_bytes())
    return sum(int(count) for stack, count in stacks if not START_UP.search(stack))


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--copies", type=int, default=2, help="of MASC train")
    args = options.parse_args()
    introduce(__doc__)
    trees = fastrnn.read_trees(args.data / "masc" / "train.mrg")
    lines = [tree.text for tree in trees] * args.copies
    records = [{"id": number, "text": line} for number, line in enumerate(lines)]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "text.txt"), lines)
        write_lines(Path(folder, "text.jsonl"), list(map(json.dumps, records)))
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), f"{folder}/text.parquet")
        for name, job in JOBS.items():
            held, every = samples(job, folder, "--gil"), samples(job, folder)
            cores = [round(min(count, every / max(held, 1))) for count in (16, 64)]
            rows.append([name, 100 * held / every, every, *cores])
    table(["Job", "Holds the GIL, %", "Samples", "Useful of 16 cores", "Of 64"], rows)


if __name__ == "__main__":
    main()
