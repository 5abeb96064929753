"""Learns the table of lemma rules, from general keys to specific ones."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from fastrnn.annotation._morphology import ENDING_LENGTHS
from fastrnn.forest.lemmas import UNCHANGED, apply_rule, rule_for


class Example(NamedTuple):
    """A word with its lemma, and its row of `Spellings.lemma_keys`."""

    word: str
    lemma: str
    keys: tuple[int, ...]


def _rules_for(example: Example) -> tuple[str, ...]:
    """The rules that give the lemma. A word in lower case does not show whether to keep case."""
    rule = rule_for(example.word, example.lemma)
    is_lower = rule.startswith("l") and example.word == example.word.lower()
    return (rule, f"k{rule[1:]}") if is_lower else (rule,)


def _reads_within(rule: str, letters: int | None) -> bool:
    """Whether a rule changes no more than the final letters that its key knows."""
    return letters is None or (rule[0] != "=" and int(rule.split(":")[1]) <= letters)


def learn_lemmas(examples: Counter[Example], start: Mapping[int, str]) -> dict[int, str]:
    """The table `start`, with an entry for each key at which a rule corrects it.

    An ending is judged by distinct words, which unseen words resemble, and must correct two. A
    whole word is judged by its occurrences.
    """
    table = dict(start)
    rules = {example: _rules_for(example) for example in examples}
    # The rule that each example has from the levels so far.
    current = dict.fromkeys(examples, UNCHANGED)
    for level, letters in reversed(list(enumerate(ENDING_LENGTHS))):
        groups: dict[int, list[Example]] = defaultdict(list)
        for example in examples:
            groups[example.keys[level]].append(example)
        for key, group in groups.items():
            votes: Counter[str] = Counter()
            right = 0
            for example in group:
                weight = examples[example] if letters is None else 1
                rule = table.get(key, current[example])
                right += weight * (apply_rule(rule, example.word) == example.lemma)
                for rule in rules[example]:
                    if _reads_within(rule, letters):
                        votes[rule] += weight
            best = max(votes, key=votes.__getitem__, default=UNCHANGED)
            if votes[best] - right >= (1 if letters is None else 2):
                table[key] = best
            if key in table:
                current.update(dict.fromkeys(group, table[key]))
    return table
