"""The English splitter's loop with no shortcuts: the rules judge every place."""

import re

from fastrnn.languages.english.places import GOES_ON, judge
from fastrnn.text.tokenizer import Class

VISIBLE = re.compile(rb"[^ \r\n%c]" % Class.JOINER)
NOT_IN_A_WORD = re.compile(rb"[^\w ]")


def sentence_ranges(skeleton, longest):
    """The ranges of a whole document, whose skeleton ends in a blank line."""
    ranges, end = [], 0
    while visible := VISIBLE.search(skeleton, end):
        start = visible.start()
        places = NOT_IN_A_WORD.finditer(skeleton, start, start + longest)
        ends = (judge(skeleton, start, place.start()) for place in places)
        end = next((each for each in ends if each != GOES_ON), None)
        if end is None:
            space = max(skeleton.rfind(blank, start, start + longest) for blank in b" \r\n")
            end = space if space > 0 else start + longest
        ranges.append([start, end])
    return ranges
