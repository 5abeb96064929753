"""The dependencies of the shipped models are complete and valid."""

import pytest
from support.cli import output_of
from support.dependency_trees import validation_errors

import fastrnn

TEXT = """\
The problem is that nobody reads the manual. Back at the farm, we fed the hens.

Fruit such as apples keeps well, but Ann's plums don't (sadly). "Who'd have thought it?" she asked.

re: ur msg -- cant come 2day :( will call l8r... Thanks, Bo

1. Mix 1/2 cup of flour; then, as well as the eggs, add salt / pepper!!! *** END ***
"""

pytestmark = pytest.mark.parametrize("model", ["en", "en-large"])


def test_the_validator_accepts_the_output(model):
    written = output_of("parse", "--input=text", "--format=conllu", "--model", model, stdin=TEXT)
    assert "ExtPos=ADP" in written and "\tdon't\t" in written
    assert validation_errors(written) == []


def test_words_have_lemmas_and_features(model):
    tree = fastrnn.load(model, dependencies=True).parse("The children were flying their kites.")
    assert tree.lemmas() == ["the", "child", "be", "fly", "their", "kite", "."]
    assert tree.features()[1] == {"Number": "Plur"}
    assert tree.features()[2].items() >= {"Number": "Plur", "Tense": "Past"}.items()
