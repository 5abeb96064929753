"""One tree of a forest as linked nodes, and a walk over them for each relation of a pattern.

A walk gives its nodes in the order that Tregex does, and keeps its place in a `Cursor`.
"""

import numpy as np


cdef class NodeTable:
    """A buffer that holds one tree of `forest` at a time, as linked nodes.

    A node's symbol indexes the forest's names, and after them its tokens. `head_rules` is a
    `HeadRules`, or None if no head will be asked for.
    """

    def __init__(self, forest, head_rules):
        self.token_bounds, self.phrase_bounds = forest.token_bounds, forest.phrase_bounds
        self.labels, self.starts, self.ends = forest.labels, forest.starts, forest.ends
        self.tags, self.names = forest.tags, len(forest.names)
        tokens, phrases = np.diff(forest.token_bounds), np.diff(forest.phrase_bounds)
        self.max_tokens = tokens.max(initial=1)
        self.max_nodes = (2 * tokens + phrases).max(initial=1)
        cdef int[::1] nodes = np.empty(self.max_nodes * sizeof(Node) // sizeof(int), np.int32)
        cdef int[::1] words = np.empty(self.max_tokens, np.int32)
        self.memory = nodes, words
        self.nodes, self.words = <Node *>&nodes[0], &words[0]
        if head_rules is not None:
            self.categories = np.array(head_rules.category_ids(forest.names), np.int32)
            self.ranks, self.conjunctions = head_rules.ranks, head_rules.conjunctions
            self.punctuation = head_rules.punctuation

    cdef bint has_any(self, Py_ssize_t tree, const int *column, Py_ssize_t stride) noexcept nogil:
        """Whether a column is other than 0 for any symbol of a tree, which need not be loaded."""
        cdef int row, found = 0
        for row in range(self.phrase_bounds[tree], self.phrase_bounds[tree + 1]):
            if column[self.labels[row] * stride]:
                return True
        for row in range(self.token_bounds[tree], self.token_bounds[tree + 1]):
            found |= column[self.tags[row] * stride] | column[(self.names + row) * stride]
        return found != 0

    cdef void load(self, Py_ssize_t tree) noexcept nogil:
        cdef int first_token = self.token_bounds[tree], first_phrase = self.phrase_bounds[tree]
        cdef int tokens = self.token_bounds[tree + 1] - first_token
        cdef int phrases = self.phrase_bounds[tree + 1] - first_phrase
        cdef Node *nodes = self.nodes
        cdef int token, row, phrase = 0, size = 0, innermost = -1
        for token in range(tokens + 1):
            while phrase < phrases and self.starts[first_phrase + phrase] == token:
                row = first_phrase + phrase
                add(nodes, size, innermost, self.labels[row], token, self.ends[row])
                nodes[size].phrase, innermost = phrase, size
                phrase, size = phrase + 1, size + 1
            if token == tokens:
                break
            row = first_token + token
            add(nodes, size, innermost, self.tags[row], token, token + 1)
            add(nodes, size + 1, size, self.names + row, token, token + 1)
            nodes[size].after = size + 2
            self.words[token] = size + 1
            size += 2
            while innermost >= 0 and nodes[innermost].end == token + 1:
                nodes[innermost].after = size
                innermost = nodes[innermost].parent
        self.size, self.work = size, 0

    cdef int head(self, int node) noexcept nogil:
        """The head child, as `HeadRules.head_position` finds it."""
        cdef Node *nodes = self.nodes
        if nodes[node].last_child <= node + 1:  # It has one child or none.
            return nodes[node].last_child
        if nodes[node].head >= 0:
            return nodes[node].head
        cdef int category = self.categories[nodes[node].symbol]
        cdef int child = node + 1, best = -1, lowest = 0, rank, conjunction, conjunct
        while child >= 0:
            rank = self.ranks[category, self.categories[nodes[child].symbol]]
            if best < 0 or rank < lowest or (rank == lowest and rank & 1):
                best, lowest = child, rank
            child = next_sister(nodes, child)
        if lowest != self.ranks[category, 0] and nodes[best].position > 2:
            conjunction = nodes[best].previous_sister
            conjunct = nodes[conjunction].previous_sister
            if (
                self.conjunctions[self.categories[nodes[conjunction].symbol]]
                and not self.punctuation[self.categories[nodes[conjunct].symbol]]
            ):
                best = conjunct
        nodes[node].head = best
        return best


cdef inline void add(
    Node *nodes, int number, int parent, int symbol, int start, int end
) noexcept nogil:
    """Make a node the last child of `parent`."""
    cdef Node *node = &nodes[number]
    node.symbol, node.start, node.end, node.parent = symbol, start, end, parent
    node.phrase = node.last_child = node.head = node.previous_sister = -1
    node.after, node.position = number + 1, 1
    if parent >= 0:
        node.previous_sister, nodes[parent].last_child = nodes[parent].last_child, number
        if node.previous_sister >= 0:
            node.position = nodes[node.previous_sister].position + 1


cdef inline int first_child(const Node *nodes, int node) noexcept nogil:
    return node + 1 if nodes[node].last_child >= 0 else -1


cdef inline int next_sister(const Node *nodes, int node) noexcept nogil:
    cdef int parent = nodes[node].parent
    return nodes[node].after if parent >= 0 and nodes[parent].last_child != node else -1


cdef inline int within(const Node *nodes, int ancestor, int node) noexcept nogil:
    return node if node < nodes[ancestor].after else -1


cdef inline int starting_at(NodeTable tree, int boundary) noexcept nogil:
    """The highest node that starts at a boundary between two tokens."""
    return tree.words[boundary - 1] + 1 if 0 < boundary < tree.nodes[0].end else -1


cdef inline int ending_at(NodeTable tree, int boundary) noexcept nogil:
    cdef int node = starting_at(tree, boundary)
    return tree.nodes[node].previous_sister if node >= 0 else -1


cdef inline int position_of(int number, int count) noexcept nogil:
    """A position from 1, given one that counts from the end if it is negative."""
    return number if number > 0 else count + 1 + number


cdef int nth_child(NodeTable tree, int node, int number) noexcept nogil:
    cdef const Node *nodes = tree.nodes
    cdef int child = first_child(nodes, node) if number > 0 else nodes[node].last_child
    cdef int steps = number if number > 0 else -number
    while child >= 0 and steps > 1:
        child = next_sister(nodes, child) if number > 0 else nodes[child].previous_sister
        steps -= 1
        tree.work += 1
    return child


cdef int step_down(NodeTable tree, int node, int line) noexcept nogil:
    cdef int last = tree.nodes[node].last_child
    if line == FIRST_CHILDREN:
        return first_child(tree.nodes, node)
    if line == LAST_CHILDREN:
        return last
    if line == ONLY_CHILDREN:
        return last if last == node + 1 else -1
    return tree.head(node)


cdef inline int step_up(NodeTable tree, int node, int line) noexcept nogil:
    cdef int parent = tree.nodes[node].parent
    return parent if parent >= 0 and step_down(tree, parent, line) == node else -1


cdef int next_apart(NodeTable tree, bint later, Cursor *at) noexcept nogil:
    """`..` and `,,`: each ancestor from the top, its sisters from the nearest, each in preorder."""
    cdef const Node *nodes = tree.nodes
    if at.node < 0:
        at.ancestor, at.sister = 0, -1
    elif at.node + 1 < nodes[at.sister].after:
        return at.node + 1
    else:
        at.sister = next_sister(nodes, at.sister) if later else nodes[at.sister].previous_sister
    while at.sister < 0 and at.ancestor != at.origin:
        at.ancestor += 1
        while nodes[at.ancestor].after <= at.origin:
            at.ancestor = nodes[at.ancestor].after
            tree.work += 1
        at.sister = next_sister(nodes, at.ancestor) if later else nodes[at.ancestor].previous_sister
        tree.work += 1
    return at.sister


cdef int next_in_chain(NodeTable tree, bint forward, Cursor *at) noexcept nogil:
    """`.+` and `,+`. Each token boundary is visited once, however many chains lead to it."""
    cdef const Node *nodes = tree.nodes
    cdef int found = -1, beyond
    if at.node < 0:
        at.stamp += 1
        at.boundary = at.furthest = nodes[at.origin].end if forward else nodes[at.origin].start
        return starting_at(tree, at.boundary) if forward else ending_at(tree, at.boundary)
    if at.passable:
        beyond = nodes[at.node].end if forward else nodes[at.node].start
        at.reached[beyond] = at.stamp
        at.furthest = max(at.furthest, beyond) if forward else min(at.furthest, beyond)
    found = first_child(nodes, at.node) if forward else nodes[at.node].last_child
    while found < 0 and at.boundary != at.furthest:
        at.boundary += 1 if forward else -1
        tree.work += 1
        if at.reached[at.boundary] == at.stamp:
            found = starting_at(tree, at.boundary) if forward else ending_at(tree, at.boundary)
    return found


cdef int next_related(NodeTable tree, Relation relation, int number, Cursor *at) noexcept nogil:
    """The node that follows `at.node` among those related to `at.origin`, or -1.

    The matcher walks over descendants itself.
    """
    cdef const Node *nodes = tree.nodes
    cdef int origin = at.origin, node = at.node, found, position
    cdef bint first = node < 0
    cdef int latest = origin if first else node
    cdef int parent = nodes[origin].parent

    if relation == CHILD:
        return first_child(nodes, origin) if first else next_sister(nodes, node)
    elif relation == ANCESTOR:
        return nodes[latest].parent
    elif relation == ANY:
        return within(nodes, 0, node + 1)
    elif relation == SAME_OR_CHILD:
        if first:
            return origin
        return first_child(nodes, origin) if node == origin else next_sister(nodes, node)
    elif relation == WORD:
        position = nodes[origin].start if first else nodes[node].end
        if position == nodes[origin].end or nodes[origin].last_child < 0:
            return -1
        return tree.words[position]
    elif relation == LINE_DOWN:
        return step_down(tree, latest, number)
    elif relation == LINE_UP:
        return step_up(tree, latest, number)
    elif relation == SISTER:
        if parent < 0:
            return -1
        found = parent + 1 if first else next_sister(nodes, node)
        return next_sister(nodes, found) if found == origin else found
    elif relation == LATER_SISTER:
        if parent < 0:
            return -1
        found = nodes[parent].last_child if first else nodes[node].previous_sister
        return -1 if found == origin else found
    elif relation == EARLIER_SISTER:
        found = parent + 1 if first else nodes[node].after
        return -1 if found == origin else found
    elif relation == NEXT:
        return starting_at(tree, nodes[origin].end) if first else first_child(nodes, node)
    elif relation == PREVIOUS:
        return ending_at(tree, nodes[origin].start) if first else nodes[node].last_child
    elif relation == LATER or relation == EARLIER:
        return next_apart(tree, relation == LATER, at)
    elif relation == CHAIN_DOWN:
        return within(nodes, origin, latest + 1 if first or at.passable else nodes[node].after)
    elif relation == CHAIN_UP:
        return nodes[latest].parent if first or at.passable else -1
    elif relation == CHAIN_FORWARD or relation == CHAIN_BACKWARD:
        return next_in_chain(tree, relation == CHAIN_FORWARD, at)

    # The other relations give one node at most.
    if not first:
        return -1
    if relation == SAME:
        return origin
    elif relation == PARENT:
        return parent
    elif relation == NEXT_SISTER:
        return next_sister(nodes, origin)
    elif relation == PREVIOUS_SISTER:
        return nodes[origin].previous_sister
    elif relation == STEP_DOWN:
        return step_down(tree, origin, number)
    elif relation == STEP_UP:
        return step_up(tree, origin, number)
    elif relation == NTH_CHILD:
        return nth_child(tree, origin, number)
    elif relation == PARENT_OF_NTH and parent >= 0:
        position = position_of(number, nodes[nodes[parent].last_child].position)
        return parent if nodes[origin].position == position else -1
    elif relation == NTH_WORD and nodes[origin].last_child >= 0:
        position = position_of(number, nodes[origin].end - nodes[origin].start)
        if 0 < position <= nodes[origin].end - nodes[origin].start:
            return tree.words[nodes[origin].start + position - 1]
    return -1
