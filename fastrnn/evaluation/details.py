"""Where a parser goes wrong: scores by label and by length, tag confusions, the worst sentences."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from fastrnn.base.escaping import printable
from fastrnn.evaluation.scoring import Counts, Located, percent, summarize

Details = dict[str, list[dict[str, Any]]]

_LENGTHS = ((1, 10), (11, 20), (21, 30), (31, 40), (41, None))
_SHOWN, _TEXT_WIDTH = 10, 60


def _scores(matched: int, gold: int, predicted: int) -> dict[str, float]:
    return {
        "f1": percent(2 * matched, gold + predicted),
        "precision": percent(matched, predicted),
        "recall": percent(matched, gold),
        "matched_brackets": matched,
        "gold_brackets": gold,
        "predicted_brackets": predicted,
    }


def _by_length(counts: Counts) -> Iterator[dict[str, Any]]:
    for least, most in _LENGTHS:
        pairs = zip(counts.tallies, counts.lengths, strict=True)
        if rows := [row for row, length in pairs if least <= max(length, 1) <= (most or length)]:
            score = summarize(rows)
            yield {
                "min_length": least,
                "max_length": most,
                "sentences": len(rows),
                **_scores(score.matched_brackets, score.gold_brackets, score.predicted_brackets),
            }


def _worst(counts: Counts, gold: Located) -> Iterator[dict[str, Any]]:
    """The sentences with the most brackets that are missing or wrong."""
    errors = [row.gold + row.predicted - 2 * row.matched for row in counts.tallies]
    for at in sorted(range(len(errors)), key=lambda at: -errors[at])[:_SHOWN]:
        row, index = counts.tallies[at], counts.indices[at]
        if errors[at]:
            yield {
                "sentence": index + 1,
                "file": gold.places[index][0],
                "line": gold.places[index][1],
                "text": gold.forest.text[slice(*gold.forest.ranges[index])],
                **_scores(row.matched, row.gold, row.predicted),
            }


def details_of(counts: Counts, gold: Located) -> Details:
    """The rows of the four tables, under the keys that `eval --details --json` prints."""
    matched, wanted, found = map(Counter, counts.labels)
    # The brackets of binarized trees have the empty label.
    labels = sorted(filter(None, wanted | found), key=lambda x: (-wanted[x], -found[x], x))
    return {
        "by_label": [{"label": x, **_scores(matched[x], wanted[x], found[x])} for x in labels],
        "by_length": list(_by_length(counts)),
        "tag_confusions": [
            {"gold": right, "predicted": wrong, "count": times}
            for (right, wrong), times in Counter(counts.confusions).most_common(_SHOWN)
        ],
        "worst_sentences": list(_worst(counts, gold)),
    }


def _figures(row: dict[str, Any]) -> str:
    scores = "".join(f"{row[name]:10.2f}" for name in ("f1", "precision", "recall"))
    return f"{scores}{row['gold_brackets']:10}{row['predicted_brackets']:10}"


def _sentence(row: dict[str, Any]) -> str:
    missed, wrong = (row[f"{x}_brackets"] - row["matched_brackets"] for x in ("gold", "predicted"))
    text = " ".join(row["text"].split())
    text = text if len(text) <= _TEXT_WIDTH else text[: _TEXT_WIDTH - 3] + "..."
    place = f"{row['file']}, line {row['line']}"
    return f"{row['sentence']:<18}{row['f1']:10.2f}{missed:10}{wrong:10}  {place}: {text}"


def _lengths(row: dict[str, Any]) -> str:
    least, most = row["min_length"], row["max_length"]
    title = f"{least} to {most}" if most else f"{least} or more"
    return f"{title:18}{_figures(row)}{row['sentences']:10}"


def tables(details: Details) -> Iterator[str]:
    """The lines that `eval --details` prints. A table with no rows is left out."""
    scores = ["F1", "precision", "recall", "gold", "predicted"]
    confusion = "{gold:18}{predicted:>10}{count:10}".format_map
    for key, title, headings, line in (
        ("by_label", "label", scores, lambda row: f"{row['label']:18}{_figures(row)}"),
        ("by_length", "length", [*scores, "sentences"], _lengths),
        ("tag_confusions", "gold tag", ["predicted", "count"], confusion),
        ("worst_sentences", "worst sentence", ["F1", "missed", "wrong"], _sentence),
    ):
        if details[key]:
            yield from ("", f"{title:18}" + "".join(f"{heading:>10}" for heading in headings))
            yield from map(printable, map(line, details[key]))
