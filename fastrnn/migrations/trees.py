"""Trees that the first two releases pickled."""

from itertools import accumulate
from typing import Any


class StoredTree:
    """One pickled sentence. `fields` are those of a `Forest`, with a flat list for each column."""

    # The caller keeps here what it makes of the fields, for the sentence's other nodes to share.
    opened: Any = None

    def __init__(self, version: int, fields: dict[str, Any]) -> None:
        """The second release pickled a call with these arguments."""
        self.fields = fields

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """The first release pickled this state. Without a text, the words are joined by spaces."""
        offsets, _, text, base, confidences, ends, labels, score, starts, tags, words = state
        text = " ".join(words) if text is None else text
        places = accumulate((len(word) + 1 for word in words), initial=0)
        spaced = [(at, at + len(word)) for at, word in zip(places, words, strict=False)]
        self.fields = {
            "names": [*tags, *labels],
            "text": text,
            "token_bounds": [0, len(words)],
            "phrase_bounds": [0, len(labels)],
            "ranges": [0, len(text)],
            "bases": [base],
            "scores": None if score is None else [score],
            "offsets": spaced if offsets is None else offsets,
            "tags": range(len(tags)),
            "labels": range(len(tags), len(tags) + len(labels)),
            "starts": starts,
            "ends": ends,
            "confidences": confidences,
        }
