import itertools
import json
import shlex
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import invoke
from support.tree_strategies import tree_pairs

from fastrnn.errors import InputError
from fastrnn.evaluation.scoring import Tally, count
from fastrnn.evaluation.significance import compare
from fastrnn.tree import Tree, forest_of, make_tree, phrases_of
from fastrnn.treebanks import evaluate

GOLD = "(TOP (S (NP (DT The) (NN owl)) (VP (VBD ate) (NP (NNS mice))) (. .)))"
FLAT = "(TOP (S (DT The) (NN owl) (VP (VBD ate) (NNS mice)) (. .)))"
WRONG = "(TOP (S (DT The) (NP (NN owl) (NN ate)) (NP (NNS mice)) (. .)))"
OTHER = GOLD.replace("owl", "hawk")


def forest(*texts):
    return [Tree.from_string(text) for text in texts]


def counts(gold, predicted, **options):
    score = evaluate(forest(gold), forest(predicted), **options)
    return score.matched_brackets, score.gold_brackets, score.predicted_brackets


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command in a folder that holds the files given as keywords."""
    monkeypatch.chdir(tmp_path)

    def run(command, arguments, **files):
        for name, lines in files.items():
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines))
        return invoke(
            command, *(shlex.split(arguments) if isinstance(arguments, str) else arguments)
        )

    return run


def test_measures():
    score = evaluate(forest(GOLD, GOLD), forest(GOLD, WRONG))
    assert (score.precision, score.recall, score.f1) == pytest.approx((600 / 7, 75, 80))
    assert (score.exact_match, score.tag_accuracy, score.sentences) == (50, 87.5, 2)


@pytest.mark.parametrize(
    "predicted",
    [
        GOLD.replace("TOP", "ROOT"),
        GOLD[5:-1],
        GOLD.replace("(NP", "(NP-SBJ-1"),
        GOLD.replace(") (. .)", " (NN .))"),
        GOLD.replace("(. .)", "(PRN (. .)) (NP (-NONE- *))"),
    ],
)
def test_what_makes_no_difference(predicted):
    assert counts(GOLD, predicted) == (4, 4, 4)


def test_labels():
    assert counts("(PRT (RP up))", "(ADVP (RB up))") == (1, 1, 1)
    assert counts("(NP (NP (N a)))", "(NP (NP (NP (N a))))") == (2, 2, 3)
    assert counts("(NP-SBJ (N a))", "(NP (N a))", function_tags=True) == (0, 1, 1)
    assert counts("(NP-SBJ-1 (N a))", "(NP-SBJ (N a))", function_tags=True) == (1, 1, 1)


def test_words_are_compared_as_printed():
    predicted = make_tree(["("], ["X"], [("NP", 0, 1)])
    assert evaluate(forest("(NP (X -LRB-))"), [predicted]).f1 == 100


def test_binarized():
    assert counts(GOLD, FLAT, binarized=True) == (3, 4, 4)
    assert counts("(S (A a) (B b) (. c))", "(X (A a) (B b) (C c))", binarized=True) == (2, 2, 2)


def test_a_missing_parse_costs_recall():
    score = evaluate(forest(GOLD, GOLD), forest(GOLD, "(TOP)"))
    assert (score.precision, score.recall, score.missing, score.sentences) == (100, 50, 1, 2)


def test_max_length_counts_punctuation():
    trees = forest(GOLD, "(NP (N a))")
    assert [evaluate(trees, trees, max_length=limit).sentences for limit in (4, 5)] == [1, 2]


def test_nothing_to_score():
    assert counts("(TOP (N a))", "(TOP (N a))") == (0, 0, 0)
    assert evaluate([], []).f1 == 0


def test_trees_that_do_not_line_up_are_refused():
    with pytest.raises(InputError, match=r"sentence 2 differs: word 2 is 'owl' in gold but 'hawk'"):
        evaluate(forest(GOLD, GOLD), forest(GOLD, OTHER))
    with pytest.raises(InputError, match="2 gold trees and 1 predicted tree; sentence 1 is the"):
        evaluate(forest(OTHER, GOLD), forest(GOLD))
    for wrong in (forest(GOLD)[0], [GOLD]):
        with pytest.raises(InputError, match="must be a list of trees"):
            evaluate(forest(GOLD), wrong)


@given(tree_pairs())
def test_scores_agree_with_a_plain_count(pair):
    kept = {at for at, (_, tag) in enumerate(pair[0].pos()) if tag not in ".,"}
    gold, predicted = (
        [
            (node.label.replace("PRT", "ADVP"), words)
            for node in tree.subtrees()
            if node.children and node.parent and (words := kept & {*range(node.start, node.end)})
        ]
        for tree in pair
    )
    matched = sum(
        gold[:at].count(bracket) < predicted.count(bracket) for at, bracket in enumerate(gold)
    )
    assert counts(*map(str, pair)) == (matched, len(gold), len(predicted))
    assert counts(*map(str, pair), binarized=True)[1:] == (pair[0].end - 1,) * 2


@pytest.mark.parametrize("failure", ["", "(())", "(ROOT ())", "(TOP)"])
@pytest.mark.parametrize("position", [0, 1, 2])
def test_eval_counts_failed_parses(run, failure, position):
    parses = [GOLD, GOLD]
    parses.insert(position, failure)
    score = json.loads(run("eval", "g p --json", g=[GOLD] * 3, p=parses).stdout)
    assert (score["precision"], score["f1"], score["missing"]) == (100, 80, 1)


def test_eval_passes_over_other_blank_lines(run):
    result = run("eval", "g p", g=[GOLD, GOLD], p=["", GOLD, "", GOLD, ""])
    assert result.stdout.split()[:2] == ["F1", "100.00"]


def test_eval_names_sentences_that_differ(run):
    result = run("eval", "g p", g=["# note", GOLD, GOLD], p=[GOLD, OTHER])
    assert result.exit_code == 1
    assert result.stdout.split()[:2] + result.stdout.split()[-2:] == ["F1", "50.00", "errors", "1"]
    assert "sentence 2 (g, line 3; p, line 2) differs: word 2 is 'owl'" in result.stderr
    message = run("eval", "g p", p=[GOLD]).stderr
    assert "2 gold trees and 1 predicted tree; sentence 2 (g, line 3; p has ended)" in message
    assert "no trees" in run("eval", "g p", g=[]).stderr


def test_eval_parses_gold_when_there_is_no_predicted_file(run, en):
    parse = en.parse(forest(GOLD)[0].leaves())
    longer = GOLD.replace("(. .)", "(. .) (. .)")
    result = run("eval", "g --json --max-length 5", g=[FLAT, longer])
    assert json.loads(result.stdout) == vars(evaluate(forest(FLAT), [parse]))
    result = run("eval", "g --evalb rules", g=[FLAT], p=[parse], rules=["DELETE_LABEL TOP"])
    assert result.stdout == run("eval", "g p --evalb rules").stdout != ""


@pytest.mark.parametrize(
    "arguments",
    [
        "g p --evalb r --json",
        "g p --beam 2",
        "- -",
        "g p --evalb r --details",
        "g p --binarized --ignore S",
    ],
)
def test_eval_refuses_options_that_conflict(run, arguments):
    result = run("eval", arguments)
    assert result.exit_code == 2
    assert "cannot be used with" in result.stderr or "only one" in result.stderr


def test_evalb_has_its_own_rules(run):
    gold = [GOLD.replace("TOP", "ROOT")] * 4
    parses = [WRONG.replace("TOP", "ROOT"), "", OTHER, GOLD.replace("(. .)", "(X .)")]
    result = run("eval", "g p --evalb r", g=gold, p=parses, r=["DELETE_LABEL ."])
    rows = [" ".join(line.split()) for line in result.stdout.splitlines()[3:7]]
    assert rows[0] == "1 5 0 60.00 75.00 3 5 4 1 4 3 75.00"
    assert [row.split()[2] for row in rows] == ["0", "2", "1", "1"]
    assert result.stderr == "3 : Words unmatch (owl|hawk)\n4 : Length unmatch (4|5)\n"
    for files, message in [
        ({"r": ["MAX_ERROR 0", "DELETE_LABEL ."]}, "stopped at sentence 4"),
        ({"p": [GOLD]}, "4 lines but the test file 1"),
        ({"p": [GOLD[:-1]]}, "p, line 1"),
        ({"r": ["", "CUTOFF_LEN many"]}, "r, line 2: CUTOFF_LEN takes a whole number, not 'many'"),
        ({"r": ["EQ_LABEL NP"]}, "EQ_LABEL takes two labels"),
        ({"r": ["CUTOFF 40"]}, "'CUTOFF' is not a supported"),
    ]:
        assert message in run("eval", "g p --evalb r", **files).stderr


def evalb_row(run, gold, parse, *rules):
    """The status, the matched, gold and test brackets, the words and the right tags."""
    row = run("eval", "g p --evalb r", g=[gold], p=[parse], r=rules).stdout.splitlines()[3]
    return [int(row.split()[at]) for at in (2, 5, 6, 7, 9, 10)]


def test_evalb_takes_features_as_spmrl_does(run):
    gold = "(S##v=1## (NP-SB##case=nom## (NN-HD##n=pl## Eulen)) (VV##lem=a-b## rufen) (# #))"
    assert evalb_row(run, gold, "(S (NP (NN Eulen)) (VV-HD rufen) (# #))") == [0, 2, 2, 2, 3, 3]
    assert evalb_row(run, "(S (NN-HD Eulen))", "(S (NN Eulen))") == [0, 1, 1, 1, 1, 0]


def test_evalb_deletes_equal_labels_but_not_equal_tags(run):
    tree = "(S (PRT (PRT up)) (ADVP (RB now)))"
    rules = "DELETE_LABEL ADVP", "EQ_LABEL ADVP PRT"
    assert evalb_row(run, tree, tree, *rules) == [0, 1, 1, 1, 2, 2]


def test_evalb_keeps_a_quote_that_one_side_takes_for_a_word(run):
    gold = "(S (NP (NP (NNS owls) (POS ')) (NNS nests)) ('' ') (NP (NNS bats) ('' ')))"
    parse = "(S (NP (NP (NNS owls) ('' ')) (NNS nests)) ('' ') (NP (NNS bats) ('' ')))"
    rules = ["DELETE_LABEL ''", "QUOTE_LABEL ''", "QUOTE_LABEL POS"]
    assert evalb_row(run, gold, parse, *rules) == [0, 4, 4, 4, 4, 3]
    assert evalb_row(run, parse, gold, *rules) == [0, 4, 4, 4, 4, 3]
    assert evalb_row(run, gold, parse, *rules[:2])[0] == 1


def plain_tally(gold, parse):
    """Scoring's twin, for one sentence."""
    words = [tag not in (".", ",") for _, tag in gold.pos()]
    wanted, found = (
        Counter(
            (label.replace("PRT", "ADVP"), sum(words[:start]), sum(words[:end]))
            for label, start, end in phrases_of(tree)[1:]
            if any(words[start:end])
        )
        for tree in (gold, parse)
    )
    right = sum(word and a == b for word, a, b in zip(words, gold.pos(), parse.pos(), strict=True))
    return Tally((wanted & found).total(), wanted.total(), found.total(), sum(words), right)


@given(st.lists(tree_pairs(), max_size=4))
def test_counts_agree_with_their_twin(pairs):
    found = count(forest_of(gold for gold, _ in pairs), forest_of(parse for _, parse in pairs))
    assert found.tallies == [plain_tally(*pair) for pair in pairs]
    for column in range(3):
        assert len(found.labels[column]) == sum(row[column] for row in found.tallies)
    assert len(found.confusions) == sum(row.words - row.right_tags for row in found.tallies)


def test_ignored_labels_and_tags_are_not_scored(run):
    def brackets(arguments, gold=GOLD):
        result = run("eval", f"g p --json {arguments}", g=[gold], p=[WRONG])
        score = json.loads(result.stdout)
        return [score[f"{x}_brackets"] for x in ("matched", "gold", "predicted")], result.stderr

    assert brackets("") == ([2, 4, 3], "")
    assert brackets("--ignore NP") == ([1, 2, 1], "")
    assert brackets("--ignore DT --ignore VBD") == ([3, 4, 3], "")
    assert brackets("--ignore NP --function-tags", GOLD.replace("NP", "NP-X")) == ([1, 2, 1], "")
    assert "'np': no tree has this label" in brackets("--ignore np")[1]


def test_details(run):
    long = f"(TOP (S {'(NN owl) ' * 45}))"
    files = {"g": [long, GOLD, "", GOLD, GOLD], "p": [long, FLAT, WRONG, GOLD]}
    details = json.loads(run("eval", "g p --details --json", **files).stdout)
    assert details.items() >= json.loads(run("eval", "g p --json").stdout).items()
    assert [(x["label"], x["recall"], x["predicted_brackets"]) for x in details["by_label"]] == [
        ("NP", 50, 4),
        ("S", 100, 4),
        ("VP", pytest.approx(200 / 3), 2),
    ]
    lengths = [(x["min_length"], x["max_length"], x["sentences"]) for x in details["by_length"]]
    assert lengths == [(1, 10, 3), (41, None, 1)]
    assert details["tag_confusions"] == [{"gold": "VBD", "predicted": "NN", "count": 1}]
    assert [(x["sentence"], x["line"]) for x in details["worst_sentences"]] == [(3, 4), (2, 2)]
    table = run("eval", "g p --details --max-length 9").stdout
    assert table.startswith(run("eval", "g p --max-length 9").stdout)
    lines = [" ".join(line.split()) for line in table.splitlines()]
    assert {"NP 60.00 75.00 50.00 6 4", "VBD NN 1"} <= set(lines)
    assert "3 57.14 2 1 g, line 4: The owl ate mice ." in lines
    assert "\nlabel" not in run("eval", "g p --details --binarized").stdout


@pytest.mark.parametrize(("name", "rules"), [("sample", "sample"), ("masc", "COLLINS")])
def test_evalb_reports_are_reproduced(run, shared, name, rules):
    folder = shared / "evalb"
    files = [f"{folder}/{name}.gld", f"{folder}/{name}.tst", "--evalb", f"{folder}/{rules}.prm"]
    assert run("eval", files).stdout_bytes == (folder / f"{name}.report").read_bytes()


def test_eval_drops_no_real_sentence(run, shared):
    files = [str(shared / "evalb" / name) for name in ("masc.gld", "masc.tst")]
    score = json.loads(run("eval", [*files, "--json"]).stdout)
    assert (score["sentences"], score["errors"]) == (486, 0)


def enumerated_p_values(a, b):
    """Try every exchange, in exact arithmetic, on rows of (matched, gold, predicted)."""

    def measures(rows):
        matched, gold, predicted = map(sum, zip(*rows, strict=True))
        wholes = (2 * predicted, 2 * gold, gold + predicted)
        return [Fraction(2 * matched, whole or 1) for whole in wholes]

    def gaps(pairs):
        return [abs(x - y) for x, y in zip(*map(measures, zip(*pairs, strict=True)), strict=True)]

    pairs = list(zip(a, b, strict=True))
    every = [gaps(choice) for choice in itertools.product(*[(pair, pair[::-1]) for pair in pairs])]
    return [sum(gap[at] >= real for gap in every) / len(every) for at, real in enumerate(every[0])]


def p_values(comparison):
    return [row.p_value for row in (comparison.precision, comparison.recall, comparison.f1)]


def test_compare_agrees_with_enumeration():
    a = [FLAT, WRONG, GOLD, WRONG, FLAT, FLAT, "(TOP)", WRONG, GOLD, WRONG]
    b = [GOLD, GOLD, FLAT, FLAT, GOLD, WRONG, GOLD, GOLD, WRONG, GOLD]
    wanted = enumerated_p_values(*([counts(GOLD, tree) for tree in side] for side in (a, b)))
    trees = forest(*[GOLD] * 10), forest(*a), forest(*b)
    trees = list(map(forest_of, trees))
    exact = compare(*trees)
    assert (p_values(exact), exact.exact, exact.trials) == (wanted, True, 1024)
    assert exact.f1.difference == pytest.approx(
        evaluate(trees[0], trees[2]).f1 - evaluate(trees[0], trees[1]).f1
    )
    sampled = compare(*trees, trials=1000)
    assert not sampled.exact
    assert p_values(sampled) == pytest.approx(wanted, abs=0.05)
    assert sampled == compare(*trees, trials=1000) != compare(*trees, trials=1000, seed=1)


@given(st.lists(tree_pairs(), max_size=4))
def test_a_parser_does_not_differ_from_itself(pairs):
    gold, parses = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    assert p_values(compare(*map(forest_of, (gold, parses, parses)))) == [1, 1, 1]


def test_compare_command(run):
    files = {"g": [GOLD] * 40, "a": [FLAT] * 40, "b": [GOLD] * 40}
    report = json.loads(run("compare", "g a b --json --trials 999", **files).stdout)
    assert report["recall"] == {"a": 50, "b": 100, "difference": 50, "p_value": 0.001}
    assert report["precision"]["p_value"] == 1
    assert "F1 66.67 66.67 +0.00 1 " in " ".join(run("compare", "g a a").stdout.split())
    assert "b, line 1" in run("compare", "g a b", b=[OTHER] * 40).stderr
