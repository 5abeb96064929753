"""The output formats of the commands."""
