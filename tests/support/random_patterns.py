"""Random well-formed patterns and small trees for them, for the property test and the fuzzer."""

from fastrnn import Tree

RELATIONS = (
    "< > << >> <, <- >, >- <2 <-2 >2 >-2 <: >: <<: >>: <<, <<- >>, >>- <<< <<<2 <<<-1 <= == : "
    "$ $+ $- $++ $-- . , .. ,, <# ># <<# >>#"
)
PHRASES = ["S", "NP", "VP", "NP-SBJ", "NP-1", "VP-1"]
TAGS = ["NN", "VB", "CC", ","]
WORDS = ["a", "b", "a-1", "NP"]
MATCHERS = ["__"] * 5 + ["NP", "VP|S", "NN|a", "/^[NV]/", "/P/", "_ROOT_", "ROOT|CC"]


def random_tree(rng, depth=3):
    def node(depth):
        if depth == 0 or rng.random() < 0.3:
            return f"({rng.choice(TAGS)} {rng.choice(WORDS)})"
        children = [node(depth - 1) for _ in range(rng.choice([1, 1, 2, 2, 3, 4][: 7 - depth]))]
        return f"({rng.choice(PHRASES)} {' '.join(children)})"

    return Tree.from_string(rng.choice(["(TOP {})", "{}"]).format(node(depth)))


def random_pattern(rng, relations=4):
    """A pattern of about so many relations. It may use a name that only another branch declares."""
    names, left = [], relations

    def chance(text, probability):
        return text if rng.random() < probability else ""

    def matcher():
        return chance("!", 0.1) + chance("@", 0.3) + rng.choice(MATCHERS)

    def description(negated):
        if names and rng.random() < 0.3:
            return chance("!", 0.3) + rng.choice(["=", "~", "@~"]) + rng.choice(names)
        capture = rng.choice(["__#0%x", "/^(.)/#1%x", "@/(.)$/#1%y", "/(.)(P)?/#1%x#2%y"])
        text = chance("!", 0.1) + capture if rng.random() < 0.25 else matcher()
        if not negated and rng.random() < 0.4:
            names.append(f"n{len(names)}")
            text += "=" + names[-1]
        return text

    def node(negated):
        return f"{description(negated)} {alternatives(negated) if left > 0 else ''}"

    def target(negated):
        return f"({node(negated)})" if rng.random() < 0.4 else description(negated)

    def relation(negated):
        nonlocal left
        left -= 1
        modifier = rng.choice(["", "", "", "", "!", "?"])
        negated = negated or modifier == "!"
        kind = rng.random()
        if kind < 0.15:
            return f"{modifier}[ {alternatives(negated)} ]"
        if kind < 0.2:
            return f"{modifier}<... {{ {' ; '.join(target(negated) for _ in several())} }}"
        chain = f"{rng.choice('<>.,')}+({matcher()})"
        return f"{modifier}{chain if kind < 0.35 else rng.choice(RELATIONS.split())} " + target(
            negated
        )

    def several():
        return range(rng.choice([1, 1, 2]) if left > 0 else 1)

    def alternatives(negated):
        return " | ".join(" ".join(relation(negated) for _ in several()) for _ in several())

    return node(False) + (f" | {node(False)}" if rng.random() < 0.1 else "")
