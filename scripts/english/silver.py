"""Join the teacher's parts into one treebank, with the final stop taken off some sentences."""

from __future__ import annotations

import argparse
import random
import re
from pathlib import Path

WITHOUT_STOP = 0.06
# The stop must follow another word of its phrase, so that no phrase is left empty.
FINAL_STOP = re.compile(r"(?<=\)) \(\. [.?!]\)(?=\)+$)")


def main() -> None:
    """Print the trees."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parts", type=Path, nargs="+")
    rng = random.Random(0)
    for part in options.parse_args().parts:
        for tree in part.read_text("utf-8").splitlines():
            print(FINAL_STOP.sub("", tree) if rng.random() < WITHOUT_STOP else tree)


if __name__ == "__main__":
    main()
