"""The language of the tests' sentences."""

from fastrnn.languages import language_named

ENGLISH = language_named("english")
