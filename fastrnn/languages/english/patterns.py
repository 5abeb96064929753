"""The patterns behind the syntactic measures of English, over Penn Treebank labels.

The structures are those of Lu (2010). docs/complexity.md lists where they differ from L2SCA's.
"""

from fastrnn.languages.english.constructions import CONSTRUCTIONS, IMPERATIVE_VP
from fastrnn.languages.patterns import SyntaxPatterns

_FINITE_TAG = "MD|VBD|VBP|VBZ"
_SENTENTIAL = "S|SBARQ|SINV|SQ"
_FINITE_VP = f"(VP <# {_FINITE_TAG})"
_IS_FINITE = f"<# {_FINITE_TAG} | < {_FINITE_VP} | < (VP < CC < {_FINITE_VP})"
_IS_IMPERATIVE = f"< ({IMPERATIVE_VP}) [ > _ROOT_ | == S >+({_SENTENTIAL}) _ROOT_ ]"
_FINITE_CLAUSE = f"S|SINV|SQ [ {_IS_FINITE} | {_IS_IMPERATIVE} ]"
_MAIN_CLAUSE = f"{_SENTENTIAL} [ > _ROOT_ | $-- {_SENTENTIAL} !>> SBAR|VP ]"


def _any_of(*patterns: str) -> str:
    """One pattern for several that each start with plain labels. It is faster than `A | B`."""
    labels = "|".join(pattern.split()[0] for pattern in patterns)
    return f"{labels} [ {' | '.join(f'== ({pattern})' for pattern in patterns)} ]"


PATTERNS = SyntaxPatterns(
    structures={
        "VP": _any_of("VP > S|SINV|SQ", f"{_FINITE_TAG} > (SQ !< VP)"),
        "C": _any_of(_FINITE_CLAUSE, f"FRAG > _ROOT_ !<< ({_FINITE_CLAUSE})"),
        "T": _any_of(_MAIN_CLAUSE, f"FRAG > _ROOT_ !<< ({_MAIN_CLAUSE})"),
        "DC": f"SBAR < ({_FINITE_CLAUSE})",
        "CP": "ADJP|ADVP|NP|VP < CC",
        "CN": _any_of(
            "NP !> NP [ << JJ|POS|PP|S|VBG | << (NP $++ NP !$+ CC) ]",
            "SBAR [ > VP | $+ VP ] [ <# WHNP | <# (IN < that|That|for|For) | <, S ]",
            "S $+ VP < (VP <# VBG|TO)",
        ),
    },
    first_conjunct=f"{_SENTENTIAL} $++ {_SENTENTIAL} !$-- {_SENTENTIAL} > ({_SENTENTIAL} !< VP)",
    finite_clause=_FINITE_CLAUSE,
    main_verb=f"{_FINITE_TAG}|VB >+(VP|{_SENTENTIAL}) _ROOT_ !>> ({_SENTENTIAL} [ $ VP | > VP ])",
    phrase_labels=("NP", "VP", "PP", "ADJP", "ADVP", "SBAR"),
    sentence_labels=("S", "SBAR", "SBARQ", "SINV", "SQ"),
    constructions=CONSTRUCTIONS,
)
