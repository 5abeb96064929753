"""Repairs questions whose subject is a wh-phrase, such as "Who wrote it?".

Penn's guidelines give these an SQ over a VP. MASC often leaves one of the two out, and the teacher
has learned to do the same.
"""

from __future__ import annotations

from fastrnn import Pattern, Tree

_FINITE = "/^(VB[DPZ]|MD)$/"
_AUXILIARY = "/(?i)^(am|is|are|was|were|ai|do|does|did|[’']?(m|s|re|d|ve))$/"
_PRONOUN = "/(?i)^(I|you|thou|he|she|we|they)$/"
_AFTER_SUBJECT = "> @SBARQ $- @WHNP"
_WITHOUT_VP = Pattern(
    f"@SQ {_AFTER_SUBJECT} !< @VP <1 (/^VB[DPZ]$/ !< {_AUXILIARY} !$+ (@NP <<: {_PRONOUN}))"
)
_WITHOUT_SQ = Pattern(
    f"__ {_AFTER_SUBJECT} [== (@VP <1 {_FINITE}) | == (@S <: (@VP <1 {_FINITE}))]"
)


def _as_object(node: Tree) -> Tree:
    """A phrase after the verb may have been taken for an inverted subject."""
    return node if node.word else Tree(node.label.replace("-SBJ", ""), node.children)


def repaired(brackets: str) -> str:
    """A tree with an SQ and a VP in each question about a subject."""
    if "(SBARQ" not in brackets:
        return brackets
    tree = Tree.from_string(brackets)
    while match := next(_WITHOUT_VP.finditer(tree), None):
        predicate = Tree("VP", list(map(_as_object, match.node.children)))
        tree = tree.replace(match.node, Tree(match.node.label, [predicate]))
    while match := next(_WITHOUT_SQ.finditer(tree), None):
        node = match.node
        tree = tree.replace(node, Tree("SQ", [node] if node.label[0] == "V" else node.children))
    return str(tree)
