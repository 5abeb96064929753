"""Opens what earlier releases stored. Each function runs once, when the data is loaded.

They take and return plain dictionaries, so the rest of the package knows only today's forms.
"""

from fastrnn.migrations.models import pickled_model, pickled_options, upgrade_model
from fastrnn.migrations.versions import FORMAT_VERSION, PICKLE_VERSION, check_version

__all__ = [
    "FORMAT_VERSION",
    "PICKLE_VERSION",
    "check_version",
    "pickled_model",
    "pickled_options",
    "upgrade_model",
]
