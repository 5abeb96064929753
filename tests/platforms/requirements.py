"""Prints the requirements of pyproject.toml, one a line, for `pip install -r`."""

import argparse
import tomllib
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text("utf-8"))


def lowest():
    """What the build, the package and the extras without PyTorch need, at their lower bounds."""
    requirements = PROJECT["build-system"]["requires"] + PROJECT["project"]["dependencies"]
    for name, extra in PROJECT["project"]["optional-dependencies"].items():
        if name not in ("all", "dev", "docs", "train-transformer"):
            requirements += extra
    if unbounded := [requirement for requirement in requirements if ">=" not in requirement]:
        raise SystemExit(f"pyproject.toml has no lower bound for {', '.join(unbounded)}")
    return [requirement.replace(">=", "==") for requirement in requirements]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lowest", action="store_true", help=lowest.__doc__)
    print(*lowest() if parser.parse_args().lowest else PROJECT["project"]["dependencies"], sep="\n")
