"""What the tests of dependencies share."""

import io
import re
from functools import cache


def is_tree(heads):
    """Whether exactly one head is None, and every word can be reached from that root."""
    reached = [word for word, head in enumerate(heads) if head is None]
    if len(reached) != 1:
        return False
    below = {}
    for word, head in enumerate(heads):
        below.setdefault(head, []).append(word)
    for word in reached:
        reached += below.get(word, [])
    return len(reached) == len(heads)


def conllu_text(*sentences):
    """CoNLL-U from sentences such as "Owls/NOUN/2/nsubj hoot/VERB/0/root".

    A word may go on with its lemma and its features, as in "Owls/NOUN/2/nsubj/owl/Number=Plur".
    A multiword token of two words, such as "del", stands before them.
    """
    lines = []
    for sentence in sentences:
        number = 1
        for word in sentence.split():
            if "/" not in word:
                lines.append(f"{number}-{number + 1}\t{word}" + 8 * "\t_" + "\n")
                continue
            form, tag, head, relation, lemma, features = [*word.split("/"), "_", "_"][:6]
            lines.append(
                f"{number}\t{form}\t{lemma}\t{tag}\t_\t{features}\t{head}\t{relation}\t_\t_\n"
            )
            number += 1
        lines.append("\n")
    return "".join(lines)


@cache
def _validator():
    from udtools import Validator

    report = io.StringIO()
    return Validator(lang="en", output=report), report


def validation_errors(text):
    """The errors that UD's own validator finds in some English CoNLL-U."""
    validator, report = _validator()
    report.seek(0)
    report.truncate()
    validator.validate_end(validator.validate_file_handle(io.StringIO(text, newline="\n")))
    return [line for line in report.getvalue().splitlines() if re.search(r"\[L\d (?!WARN)", line)]
