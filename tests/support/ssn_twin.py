"""The SSN written plainly in float64: one derivation and one step at a time, on a real stack."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import log_softmax, logsumexp

from fastrnn.modelfile import Model
from fastrnn.ssn.model import Architecture, SsnModel, tensor_shapes
from fastrnn.ssn.transitions import ATTACH, FINISH, KINDS, MODIFY, PROJECT, SHIFT

CHAINS = [("NP",), ("VP",), ("S",), ("S", "VP")]
ROOT, WORD = "root", "word"


def random_model(kind, seed=0, width=6):
    """A tiny model with every optional part."""
    a = Architecture(width, 5, buckets=7, tagger="own", tagger_width=3, tagger_buckets=5)
    vocabularies = {
        "tags": ["NN", "VB", "."],
        "chains": [" ".join(chain) for chain in CHAINS],
        "words": ["NN owl", "NN moth", "VB sees", "VB owl"],
        "tagger_words": ["owl", "sees"],
    }
    rng = np.random.default_rng(seed)
    shapes = tensor_shapes(kind, a, vocabularies)
    tensors = {name: rng.normal(0, 0.5, shape).astype("float32") for name, shape in shapes.items()}
    return SsnModel(Model(kind, vars(a).copy(), vocabularies, tensors))


@dataclass(frozen=True)
class Node:
    label: object
    first_word: int | None = None
    children: tuple = ()  # each (label, vector)
    vector: object = field(default=None, repr=False)

    def only_child(self):
        labels = [label for label, _ in self.children]
        return labels[0] if self.label != ROOT and len(labels) == 1 and labels[0] != WORD else None

    def is_fused_form(self):
        return bool(self.only_child()) and self.label[-1:] + self.only_child() in CHAINS


def legal(stack):
    """The kinds of decision that the stack allows."""
    top = stack[-1]
    if top.label == ROOT:
        return [SHIFT, FINISH] if top.children else [SHIFT]
    kinds, below = [] if top.label == WORD else [SHIFT], stack[-2]
    if not top.is_fused_form():
        kinds += [ATTACH] * (below.only_child() != below.label[-1:])
        kinds += [MODIFY] * (below.label != ROOT and not below.is_fused_form())
        kinds += [PROJECT]
    return kinds


def decisions_from(stack):
    kinds = legal(stack)
    projects = range(PROJECT, PROJECT + len(CHAINS) * (PROJECT in kinds))
    return [kind for kind in kinds if kind != PROJECT] + list(projects)


def after(stack, decision, position):
    """The stack after a decision."""
    *rest, top = stack
    child = (top.label, top.vector)
    if decision == SHIFT:
        return [*stack, Node(WORD, position)]
    if decision >= PROJECT:
        return [*rest, Node(CHAINS[decision - PROJECT], top.first_word, (child,))]
    if decision == FINISH:
        return []
    parent = rest.pop()
    first = top.first_word if parent.first_word is None else parent.first_word
    return [*rest, replace(parent, first_word=first, children=(*parent.children, child))]


def stack_of(decisions):
    stack = [Node(ROOT)]
    for step, decision in enumerate(decisions):
        stack = after(stack, decision, decisions[:step].count(SHIFT))
    return stack


def all_derivations(words, most_projects):
    """Every legal derivation of so many words, with few enough projects."""
    pending = [([], [Node(ROOT)])]
    while pending:
        done, stack = pending.pop()
        position, projects = done.count(SHIFT), sum(d >= PROJECT for d in done)
        for decision in decisions_from(stack):
            if decision == FINISH:
                yield from [[*done, FINISH]] * (position == words)
            elif (
                position < words
                if decision == SHIFT
                else decision < PROJECT or projects < most_projects
            ):
                pending.append(([*done, decision], after(stack, decision, position)))


def step_scores(model, t, terminals, sentence, decisions):
    """Each decision's log-probability, in two parts: its kind and label; its tag and word."""
    own = slice(*terminals.bounds[sentence : sentence + 2])
    tags, options = terminals.tags[own], terminals.options[own]
    words = t["terminals"][terminals.features[own]].sum(axis=1)
    as_last, as_first = np.split(words @ t["terminal"], 2, axis=1)
    nothing = np.zeros(model.architecture.width)
    ahead = [nothing]
    for word in words[::-1] if model.conditional else ():
        sums = word @ t["ahead.input"] + t["ahead.input.bias"] + ahead[0] @ t["ahead.recurrent"]
        ahead.insert(0, np.tanh(sums))
    stack, position, last, scores = [Node(ROOT)], 0, FINISH, []
    for decision in decisions:
        top = stack[-1]
        linked = [top.vector, stack[-2].vector if stack[1:] else None]
        linked += [top.children[i][1] if top.children else None for i in (0, -1)]
        sums = np.concatenate([nothing if x is None else x for x in linked]) @ t["recurrent"]
        sums += t["symbols"][last] + t["symbols"][KINDS + [ROOT, WORD, *CHAINS].index(top.label)]
        if position:
            sums += as_last[position - 1] + as_first[top.first_word]
        vector, kinds = np.tanh(sums), legal(stack)
        logits = vector @ t["output"] + t["output.bias"]
        if model.conditional:
            logits += ahead[position] @ t["ahead.output"]
            kinds = [k for k in kinds if k != (SHIFT if position == len(words) else FINISH)]
        last = min(decision, PROJECT)
        structure, prediction = log_softmax(logits[kinds])[kinds.index(last)], 0.0
        if last == PROJECT:
            structure += log_softmax(logits[KINDS : KINDS + len(CHAINS)])[decision - PROJECT]
        if last == SHIFT and not model.conditional:
            rows = slice(*model.word_bounds[tags[position] : tags[position] + 2])
            word = log_softmax(t["words"][rows] @ vector + t["words.bias"][rows])[options[position]]
            prediction = log_softmax(logits[KINDS + len(CHAINS) :])[tags[position]] + word
        scores.append((structure, prediction))
        stack = after([*stack[:-1], replace(top, vector=vector)], decision, position)
        position += decision == SHIFT
    return np.array(scores)


def sentence_estimate(derivations, scores, depth=0):
    """log P(words), as the paper puts it, from derivations that share their first decisions.

    The unpruned decisions count in full. The probability that is left goes to pruned ones, and
    they generate the remaining words with the unpruned ones' average probability.
    """
    if depth == len(derivations[0]):
        return 0.0
    taken, rests = [], []
    for decision in {own[depth] for own in derivations}:
        group = [i for i, own in enumerate(derivations) if own[depth] == decision]
        structure, prediction = scores[group[0]][depth]
        rest = sentence_estimate(
            [derivations[i] for i in group], [scores[i] for i in group], depth + 1
        )
        taken.append(np.exp(structure))
        rests.append(prediction + rest)
    average = logsumexp(rests, b=taken) - np.log(sum(taken))
    return logsumexp([*rests, average], b=[*taken, 1 - sum(taken)])
