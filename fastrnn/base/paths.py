"""The type of a file's path."""

import os

FilePath = str | os.PathLike[str]
