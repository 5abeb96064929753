"""Lemmas as rules that edit a word, so that a few hundred names stand for any number of lemmas.

A rule is "CASE:DROP:SUFFIX". CASE is "l" to lower the word first, or "k" to keep its case. Then
DROP letters are taken from its end, and SUFFIX is added. "=LEMMA" gives that lemma for any word.
"""

from __future__ import annotations

UNCHANGED, NO_LEMMA = "k:0:", "=_"


def rule_for(word: str, lemma: str) -> str:
    """The rule that turns this word into this lemma."""
    case, form = ("l", word.lower()) if lemma == lemma.lower() else ("k", word)
    shared = min(len(form), len(lemma))
    kept = next((i for i in range(shared) if form[i] != lemma[i]), shared)
    return f"{case}:{len(form) - kept}:{lemma[kept:]}" if kept else f"={lemma}"


def apply_rule(rule: str, word: str) -> str:
    """The lemma of a word. A rule that would leave nothing of the word keeps all of it."""
    if rule.startswith("="):
        return rule[1:]
    case, drop, suffix = rule.split(":", 2)
    form = word.lower() if case == "l" else word
    return form[: len(form) - int(drop)] + suffix if int(drop) < len(form) else form
