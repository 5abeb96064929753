"""The one way in which tests call the command line."""

import sys

from click.testing import CliRunner

from fastrnn.cli import cli

# The start of a command for `subprocess`, for tests of pipes, signals and terminals.
COMMAND = [sys.executable, "-m", "fastrnn"]


def invoke(*arguments, stdin=b"", **options):
    """Run a command in this process, and return click's result. A traceback fails the test."""
    arguments = list(map(str, arguments))
    return CliRunner().invoke(cli, arguments, input=stdin, catch_exceptions=False, **options)


def output_of(*arguments, **options):
    """What a command prints. It must succeed, and write nothing to standard error."""
    result = invoke(*arguments, **options)
    assert (result.exit_code, result.stderr) == (0, "")
    return result.stdout
