"""The errors that users can cause."""


class FastrnnError(Exception):
    """Base of every error that a user can cause. Its message is one line that names the cause."""


class InputError(FastrnnError, ValueError):
    """A text, treebank, model file or argument that cannot be used."""
