"""Making the columns of one tree from Python lists."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

from fastrnn.forest._columns import Columns, from_lists

# A label, and a half-open range of tokens.
Phrase = tuple[str, int, int]


def make_columns(
    words: Sequence[str], tags: Sequence[str], phrases: Iterable[Phrase], **fields: Any
) -> Columns:
    """A tree from its phrases in preorder. `fields` are more of `Forest`'s, as flat lists.

    Unless they include `text` and `offsets`, the text is the words joined by spaces.
    """
    ids: dict[str, int] = {}
    phrases = list(phrases)
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    spaced = [(at, at + len(word)) for at, word in zip(starts, words, strict=False)]
    fields = {"text": " ".join(words), "offsets": spaced} | fields
    fields |= {
        "token_bounds": [0, len(words)],
        "phrase_bounds": [0, len(phrases)],
        "ranges": [0, len(fields["text"])],
        "tags": [ids.setdefault(tag, len(ids)) for tag in tags],
        "labels": [ids.setdefault(label, len(ids)) for label, _, _ in phrases],
        "starts": [start for _, start, _ in phrases],
        "ends": [end for _, _, end in phrases],
    }
    return from_lists(fields | {"names": ids})
