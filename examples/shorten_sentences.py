"""Print each sentence of a text without its asides, one on each line.

Usage: python examples/shorten_sentences.py FILE
"""

import sys
from pathlib import Path

import fastrnn

ASIDES = [
    # Remarks such as "he said" between commas, and anything in brackets.
    fastrnn.Pattern("PRN"),
    fastrnn.Pattern("__ $- -LRB- $+ -RRB-"),
    # "Tom, who is old," and "Tom, my friend,", but not the items of a list.
    fastrnn.Pattern("SBAR|VP|NP $- (/^,$/ $- NP) > (NP !< CC|CONJP)"),
    # "However," and "In May," before the subject.
    fastrnn.Pattern("ADVP|PP $+ (/^,$/ $++ NP) > S"),
]


def shorten(tree):
    """The text of a sentence without its asides. One that is all asides stays as it is."""
    try:
        text = tree.without(node for pattern in ASIDES for node in tree.find(pattern)).text
    except fastrnn.InputError:
        return tree.text
    return text[0].upper() + text[1:] if tree.text[0].isupper() else text


if __name__ == "__main__":
    for tree in fastrnn.load().parse_text(Path(sys.argv[1]).read_text(encoding="utf-8-sig")):
        print(" ".join(shorten(tree).split()))
