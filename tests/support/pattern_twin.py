"""The matcher in plain Python: nested nodes, a list for each relation, and no short cuts."""

from dataclasses import dataclass, field

from fastrnn.languages.english.heads import COLLINS
from fastrnn.languages.heads import basic_category
from fastrnn.syntax.conditions import All, Either, Maybe, Not


@dataclass(eq=False)
class Node:
    label: str
    parent: "Node | None"
    number: int
    children: list = field(default_factory=list)
    start: int = 0
    end: int = 0


def nodes_in(tree):
    """Phrases, tags and words, in preorder."""
    nodes = []

    def add(label, parent, start, end):
        nodes.append(Node(label, parent, len(nodes), start=start, end=end))
        if parent:
            parent.children.append(nodes[-1])
        return nodes[-1]

    def walk(tree, parent):
        node = add(tree.label, parent, tree.start, tree.end)
        if tree.word is not None:
            add(tree.word.replace("-LRB-", "(").replace("-RRB-", ")"), node, tree.start, tree.end)
        for child in tree.children:
            walk(child, node)

    walk(tree, None)
    return nodes


def below(node):
    return [x for child in node.children for x in [child, *below(child)]]


def above(node):
    return [node.parent, *above(node.parent)] if node.parent else []


def sisters(node):
    """Those to the left and those to the right."""
    family = node.parent.children if node.parent else [node]
    return family[: family.index(node)], family[family.index(node) + 1 :]


def nth(items, number):
    return items[number - 1 : number] if number > 0 else items[::-1][-number - 1 : -number]


def head(node):
    labels = [child.label for child in node.children]
    return [node.children[COLLINS.head_position(node.label, labels)]] if labels else []


PICKS = {
    ",": lambda node: node.children[:1],
    "-": lambda node: node.children[-1:],
    ":": lambda node: node.children if len(node.children) == 1 else [],
    "#": head,
}


def descend(node, pick):
    return [x for child in pick(node) for x in [child, *descend(child, pick)]]


def chained(node, symbol, passes, nodes):
    found = related(node, symbol, 0, nodes)
    for link in found:
        if passes(link):
            found += [x for x in related(link, symbol, 0, nodes) if x not in found]
    order = {"<": lambda x: x.number, ">": lambda x: -x.number, ".": lambda x: x.number}
    return sorted(found, key=order.get(symbol, lambda x: (-x.end, x.number)))


def related(node, symbol, number, nodes):
    left, right = sisters(node)
    line = [*above(node)[::-1], node]
    if symbol == "<<<":
        words = [x for x in below(node) if not x.children]
        return nth(words, number) if number else words
    if number and symbol == "<":
        return nth(node.children, number)
    if number:
        return [x for x in above(node)[:1] if node in nth(x.children, number)]
    if symbol[:-1] in ("<", ">", "<<", ">>") and symbol[-1] in PICKS:
        pick = PICKS[symbol[-1]]
        reach = (lambda x: descend(x, pick)) if len(symbol) == 3 else pick
        return reach(node) if symbol[0] == "<" else [x for x in above(node) if node in reach(x)]
    return {
        "==": lambda: [node],
        ":": lambda: nodes,
        "<": lambda: list(node.children),
        "<=": lambda: [node, *node.children],
        ">": lambda: above(node)[:1],
        "<<": lambda: below(node),
        ">>": lambda: above(node),
        "$": lambda: left + right,
        "$++": lambda: right[::-1],
        "$--": lambda: left,
        "$+": lambda: right[:1],
        "$-": lambda: left[-1:],
        ".": lambda: [x for x in nodes if x.start == node.end and x is not node],
        ",": lambda: [x for x in nodes if x.end == node.start and x is not node],
        "..": lambda: [x for up in line for s in sisters(up)[1] for x in [s, *below(s)]],
        ",,": lambda: [x for up in line for s in sisters(up)[0][::-1] for x in [s, *below(s)]],
    }[symbol]()


def fit(description, node, bound):
    """The bindings with the description's variables added, or None if the node does not fit."""
    cut = basic_category if description.by_category else str
    label, after = cut(node.label), dict(bound)
    groups = [label]
    if name := description.same_node or description.same_label:
        if name not in bound:
            return None
        fits = bound[name] is node if description.same_node else cut(bound[name].label) == label
    elif description.labels:
        top = label == "TOP" and not node.parent and "ROOT" in description.labels
        fits = label in description.labels or top
    elif description.expression:
        fits = groups = description.expression.compiled.search(label)
    else:
        fits = not (description.root and node.parent)
    for group, variable in description.captures:
        if fits:
            fits = after.setdefault("%" + variable, groups[group] or "") == (groups[group] or "")
    if description.negated:
        return None if fits else bound
    return after if fits else None


def ways(condition, node, bound, nodes):
    """The bindings of each way in which a condition holds of a node."""
    if condition is None:
        yield bound
    elif isinstance(condition, All):
        rest = All(condition.parts[1:]) if condition.parts[1:] else None
        for first in ways(condition.parts[0], node, bound, nodes):
            yield from ways(rest, node, first, nodes)
    elif isinstance(condition, Either):
        for part in condition.parts:
            yield from ways(part, node, bound, nodes)
    elif isinstance(condition, Not):
        if next(ways(condition.part, node, bound, nodes), None) is None:
            yield bound
    elif isinstance(condition, Maybe):
        found = ways(condition.part, node, bound, nodes)
        yield next(found, bound)
        if not condition.first_only:
            yield from found
    else:
        if chain := condition.chain:
            symbol = condition.relation[0]
            others = chained(node, symbol, lambda x: fit(chain, x, {}) is not None, nodes)
        else:
            others = related(node, condition.relation, condition.number, nodes)
        for other in others:
            if (after := fit(condition.description, other, bound)) is not None:
                named = {**after, condition.name: other} if condition.name else after
                yield from ways(condition.condition, other, named, nodes)


def matches(condition, nodes):
    """Each match as its node's number and the numbers of the named nodes."""
    for node in nodes:
        for bound in ways(condition, node, {}, nodes):
            yield node.number, {name: x.number for name, x in bound.items() if name[0] != "%"}


def listed(searcher, search):
    """The compiled matcher's matches in the same form, each after its tree's number."""
    names = searcher.programs[0].names
    return [
        (tree, node, {name: x for name, x in zip(names, named, strict=True) if x >= 0})
        for some in search.matches(at_once=61)
        for tree, (node, *named) in zip(some.trees.tolist(), some.numbers.tolist(), strict=True)
    ]
