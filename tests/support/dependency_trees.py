"""What the tests of dependencies share."""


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
    """CoNLL-U from sentences such as "Owls/NOUN/2/nsubj hoot/VERB/0/root"."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, tag, head, relation = word.split("/")
            lines.append(f"{number}\t{form}\t_\t{tag}\t_\t_\t{head}\t{relation}\t_\t_\n")
        lines.append("\n")
    return "".join(lines)
