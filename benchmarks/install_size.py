"""The megabytes of an installed package with all that it requires, byte code left out.

Usage: PYTHON benchmarks/install_size.py PACKAGE, with the Python that has it installed.
"""

import sys
from importlib.metadata import distribution

from pip._vendor.packaging.requirements import Requirement

pending, sizes = [sys.argv[1]], {}
while pending:
    package = distribution(pending.pop())
    if package.name not in sizes:
        files = [file.locate() for file in package.files if file.suffix != ".pyc"]
        sizes[package.name] = sum(file.stat().st_size for file in files if file.exists())
        for need in map(Requirement, package.requires or ()):
            if not need.marker or need.marker.evaluate({"extra": ""}):
                pending.append(need.name)
print(round(sum(sizes.values()) / 1e6))
