"""Count the noun phrases of a text, keeping those that are at least 90% likely to be right.

Usage: python examples/noun_phrases.py FILE
"""

import sys
from collections import Counter
from pathlib import Path

import fastrnn

parser = fastrnn.load(confidence=True)
counts = Counter(
    " ".join(phrase.text.lower().split())
    for tree in parser.parse_text(Path(sys.argv[1]).read_text(encoding="utf-8"))
    for phrase in tree.subtrees("NP")
    if phrase.end - phrase.start > 1 and phrase.confidence >= 0.9
)
for text, count in counts.most_common(20):
    print(f"{count}\t{text}")
