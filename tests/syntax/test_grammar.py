import itertools

import pytest

from fastrnn import InputError, Pattern, Tree
from fastrnn.syntax import regexes
from fastrnn.syntax.grammar import parse_pattern


@pytest.mark.parametrize(
    ("pattern", "character", "cause"),
    [
        ("", 1, "expected a label"),
        ("S <", 4, "but the pattern ends"),
        ("S VP", 3, "expected a relation"),
        ("S < (VP < MD", 13, "')' to close the '(' at character 5"),
        ("S [ < VP )", 10, "']' to close"),
        ("S < (VP | NP)", 9, "expected ')'"),
        ("S < VP|/^N/", 8, "a plain label after '|'"),
        ("S < @VP|@NP", 9, "a plain label after '|'"),
        ("CD < 12", 6, "as for numbers"),
        ("S <-0 VP", 3, "a position from 1"),
        ("S <99999999999 VP", 3, "a position from 1"),
        ("S < /V", 5, "a '/' to close"),
        ("S < /[V/", 5, "not one: unterminated"),
        ("/(?R)/", 1, "cannot call itself"),
        ("/(a{1000}){1000}/", 1, "written out, take more than"),
        (r"/((a{1000})[)]\)){1000}/", 1, "written out, take more than"),
        ("/(?x)(a{1000}) (?#c){1000}/", 1, "written out, take more than"),
        ("/" + "(" * 2000 + ")" * 2000 + "/", 1, "nested too deeply"),
        ("/(V)/#2%x", 6, "at most 1"),
        ("/(V)/#1", 6, "a variable"),
        ("S !< (VP < MD=m)", 15, "no name under '!'"),
        ("S=x [ < VP | < NP=x ]", 19, "'x' is taken"),
        ("S [ < VP=x | < NP ] < PP=x", 26, "'x' is taken"),
        ("S [ < VP=x | < =x ]", 17, "an earlier node"),
        ("S ![ ?< VP ]", 3, "not both"),
        ("S <+(VP=x) MD", 8, "expected ')'"),
        ("S <... VP", 8, "expected '{'"),
        ("S < VP &", 9, "expected a relation"),
        ("S" + " < (S" * 101 + ")" * 101, 505, "at most 100 levels"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_pattern_gets_one_line_with_the_place_and_cause(pattern, character, cause):
    with pytest.raises(InputError, match=rf"at character {character}\b") as caught:
        Pattern(pattern)
    assert cause in str(caught.value) and "\n" not in str(caught.value)


def test_patterns_at_the_limits_are_matched():
    tree = Tree.from_string("(S " * 103 + "(NN a)" + ")" * 103)
    assert len(tree.find("S" + " < (S < VP | < S" * 100 + ")" * 100)) == 2
    assert len(tree.find("S" + " ![ < VP | < S" * 100 + " ]" * 100)) == 103
    assert len(tree.find("S" + "<S " * 3333)) == 102
    with pytest.raises(InputError, match="more than 10,000 characters"):
        Pattern("S" * 10_001)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("S<VP$+NP", " S\n< VP &\t$. NP "),
        ("S<VP|<NP", "S [ < VP | < NP ]"),
        ("S <` VP <, NP", "S <-1 VP <1 NP"),
        ("S !!!< VP", "S !< VP"),
        ("S <+[@VP] MD", "S <+(@VP) MD"),
        ("S <... { NP ; VP < MD }", "S <1 NP <2 (VP < MD) !<3 __"),
    ],
)
def test_spellings_of_one_pattern(one, other):
    assert parse_pattern(one) == parse_pattern(other)


@pytest.mark.parametrize(
    ("expression", "word", "found"),
    [
        (r"^\p{Lu}", "Élan", True),
        (r"^\p{Upper}", "Élan", False),
        (r"^\w+$", "café", False),
        (r"^[\W\d]+$", "é-3", True),
        (r"^[^\s\p{Punct}]+$", "a_b", False),
        (r"^[a-z&&[^aeiou]]+$", "shy", True),
        (r"^[a-z&&[^aeiou]]+$", "she", False),
        (r"^\Q1.5*\E$", "1.5*", True),
        (r"^(?<c>.)\k<c>", "llama", True),
        (r"^\x{1F989}\z", "🦉", True),
        (r"^and\/or$", "and/or", True),
        (r"\\d", "a\\d", True),
        (r"(?i)^MASS$", "maß", False),
        (r"(?U)^\w+$", "café", True),
        (r"^\p{javaUpperCase}\p{IsLl}$", "Éa", True),
        (r"^\p{XDigit}\0101\H$", "fAx", True),
        (r"^[a||b][.~~][+--]$", "|~,", True),
        (r"^(a{20}|b{20,30}|[cd]{20}|(ef){20}|g{20})$", "g" * 20, True),
        (r"^(a||b)\[~~]$", "b[~~]", True),
    ],
)
def test_regular_expressions_are_javas(expression, word, found):
    assert bool(Tree.from_string(f"(X {word})").find(f"X < /{expression}/")) == found


def test_a_regular_expression_that_would_not_end_is_refused(monkeypatch):
    monkeypatch.setattr(regexes, "MAX_SECONDS", 0.02)
    with pytest.raises(InputError, match="a repeat inside a repeat"):
        Tree.from_string(f"(X {'a' * 80}b)").find("/^(a|aa)+$/")


def test_a_regular_expression_is_limited_over_the_whole_search(monkeypatch):
    """Each word takes a tenth of the limit for one word, and comes in a batch of its own."""
    clock = itertools.count(step=regexes.MAX_SECONDS / 10)
    monkeypatch.setattr(regexes, "thread_time", clock.__next__)
    pattern = Pattern("/^slow+/")
    with pytest.raises(InputError, match=r"/\^slow\+/ takes too long"):
        for number in range(20):
            Tree.from_string(f"(X w{number})").find(pattern)
