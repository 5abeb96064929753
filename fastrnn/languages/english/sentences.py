"""The sentences of English running text.

`places` finds where a sentence may end, and `boundaries` judges each place. Those two hold every
rule. `_sentences` is the compiled loop, which settles the common places itself, without the GIL,
and asks them about the rest.
"""

from collections.abc import Callable
from functools import cache

from fastrnn.base.arrays import Ints
from fastrnn.languages.english import _sentences
from fastrnn.text.sentences import LONGEST_SENTENCE, ready_length


@cache
def _rules() -> Callable[[bytes, int, int], int]:
    """Import the rules at their first use. That takes longer than parsing a short text does."""
    from fastrnn.languages.english.places import judge

    return judge


def _judge(skeleton: bytes, start: int, at: int) -> int:
    return _rules()(skeleton, start, at)


def find_sentences(text: str, skeleton: bytes, start: int, scanned: int) -> tuple[Ints, int, int]:
    """See `Language.find_sentences`. English reads only the skeleton."""
    ready = ready_length(skeleton)
    return _sentences.find(skeleton, start, scanned, ready, LONGEST_SENTENCE, _judge)
