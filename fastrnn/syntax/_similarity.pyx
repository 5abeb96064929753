"""Tree edit distance and the subset tree kernel. A node is a phrase or a tagged word."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport sqrt
from libc.stdint cimport int64_t

from fastrnn.forest._columns cimport OFFSETS, Columns

from fastrnn.errors import InputError


cdef enum:
    # The kernel grows as 2 ** nodes at most, so this many cannot overflow a double.
    MOST_NODES = 1000
    MOST_STEPS = 1000000000  # of edit distance, which takes a few seconds for them
    MANY_STEPS = 100000  # fewer take less time than getting the GIL back may

MAX_NODES, MAX_STEPS = MOST_NODES, MOST_STEPS


cdef struct Nodes:
    int count
    int labels[<int>MOST_NODES]
    int sizes[<int>MOST_NODES]  # the number of nodes in each subtree, with its root
    # These two are filled in only for nodes in preorder.
    int depths[<int>MOST_NODES]
    int words[<int>MOST_NODES]  # -1 for a phrase


cdef int read_nodes(Nodes *nodes, Columns tree, dict ids, bint words) except -1:
    """A tree's nodes in preorder. `ids` numbers strings. Without `words`, each word is number 0."""
    cdef const int *offsets = tree.data[OFFSETS]
    cdef int above[<int>MOST_NODES]
    cdef int ends[<int>MOST_NODES]
    cdef int i, node, phrase = 0, position = 0, depth = 0
    nodes.count = tree.phrases + tree.tokens
    if nodes.count > MOST_NODES:
        raise InputError(
            f"a tree to compare may have up to {MAX_NODES:,} phrases and words, and this one has "
            f"{nodes.count:,}; compare its sentences or clauses one by one"
        )
    for i in range(nodes.count):
        node = phrase if phrase < tree.phrases and tree.start(phrase) <= position else ~position
        nodes.labels[i] = ids.setdefault(tree.label(node), len(ids))
        nodes.depths[i], nodes.words[i] = depth, -(node >= 0)
        above[depth], ends[depth] = i, tree.end(node)
        depth += 1
        if node >= 0:
            phrase += 1
        else:
            if words:
                word = tree.text[offsets[2 * position]:offsets[2 * position + 1]]
                nodes.words[i] = ids.setdefault(word, len(ids))
            position += 1
        while depth and ends[depth - 1] <= position:
            depth -= 1
            nodes.sizes[above[depth]] = i + 1 - above[depth]
    return 0


@cython.final
cdef class Table:
    """Memory for a dynamic program. It is not cleared."""

    cdef void *cells

    def __cinit__(self, Py_ssize_t size):
        self.cells = PyMem_Malloc(size)
        if not self.cells:
            raise MemoryError

    def __dealloc__(self):
        PyMem_Free(self.cells)


cdef struct Postorder:
    int count, keyroot_count
    int labels[<int>MOST_NODES]
    int leftmost[<int>MOST_NODES]  # the first leaf of each subtree
    int keyroots[<int>MOST_NODES]  # the root and each node with a left sibling, from the last
    int64_t steps  # the sum of the keyroots' sizes


cdef void put_in_postorder(Postorder *tree, const Nodes *nodes, bint mirrored) noexcept:
    cdef int i, at
    cdef bint seen[<int>MOST_NODES]
    tree.count, tree.keyroot_count, tree.steps = nodes.count, 0, 0
    for i in range(nodes.count):
        at = nodes.count - 1 - i if mirrored else i - nodes.depths[i] + nodes.sizes[i] - 1
        tree.labels[at], tree.leftmost[at] = nodes.labels[i], at + 1 - nodes.sizes[i]
        seen[i] = False
    for at in reversed(range(tree.count)):
        if not seen[tree.leftmost[at]]:
            seen[tree.leftmost[at]], tree.keyroots[tree.keyroot_count] = True, at
            tree.keyroot_count += 1
            tree.steps += at + 1 - tree.leftmost[at]


cdef inline void compare_subtrees(
    const Postorder *a, const Postorder *b, int root_a, int root_b, int *trees, int *forests
) noexcept nogil:
    """Zhang and Shasha's procedure treedist, for two keyroots.

    `trees`, shape (a.count, b.count), has the distances between subtrees. `forests`, shape
    (a.count + 1, b.count + 1), has at [i, j] that between the keyroots' nodes before i and j.
    """
    cdef int i, j, cost, width = b.count + 1
    cdef int first_a = a.leftmost[root_a], first_b = b.leftmost[root_b]
    cdef bint is_whole
    cdef int *above
    cdef int *before
    cdef int *subtrees
    cdef int *row = forests + first_a * width
    for j in range(first_b, root_b + 2):
        row[j] = j - first_b
    for i in range(first_a, root_a + 1):
        above, row = row, row + width
        before, subtrees = forests + a.leftmost[i] * width, trees + i * (width - 1)
        cost = row[first_b] = i + 1 - first_a
        is_whole = a.leftmost[i] == first_a
        for j in range(first_b, root_b + 1):
            cost = min(above[j + 1], cost) + 1
            if is_whole and b.leftmost[j] == first_b:
                cost = subtrees[j] = min(cost, above[j] + (a.labels[i] != b.labels[j]))
            else:
                cost = min(cost, before[b.leftmost[j]] + subtrees[j])
            row[j + 1] = cost


cdef int zhang_shasha(const Postorder *a, const Postorder *b, int *trees) noexcept nogil:
    cdef int i, j, pairs = a.count * b.count
    for i in reversed(range(a.keyroot_count)):
        for j in reversed(range(b.keyroot_count)):
            compare_subtrees(a, b, a.keyroots[i], b.keyroots[j], trees, trees + pairs)
    return trees[pairs - 1]


def edit_distance(Columns first not None, Columns second not None):
    """The tree edit distance with unit costs, by the method of Zhang and Shasha (1989).

    That method is slow on right-branching trees, so both are mirrored if that takes fewer steps.
    """
    cdef Nodes nodes
    cdef Postorder trees[2][2]  # as they are or mirrored; the first or the second
    cdef int side, mirrored, distance
    cdef dict ids = {}
    for side in range(2):
        read_nodes(&nodes, second if side else first, ids, False)
        for mirrored in range(2):
            put_in_postorder(&trees[mirrored][side], &nodes, mirrored)
    mirrored = trees[1][0].steps * trees[1][1].steps < trees[0][0].steps * trees[0][1].steps
    cdef const Postorder *a = &trees[mirrored][0]
    cdef const Postorder *b = &trees[mirrored][1]
    if a.steps * b.steps > MOST_STEPS:
        raise InputError(
            "these trees are nested too deeply to compare: their distance would take more than "
            f"{MAX_STEPS:,} steps"
        )
    cdef Table table = Table(2 * (a.count + 1) * (b.count + 1) * sizeof(int))
    if a.steps * b.steps < MANY_STEPS:
        return zhang_shasha(a, b, <int *>table.cells)
    with nogil:
        distance = zhang_shasha(a, b, <int *>table.cells)
    return distance


cdef inline double common_fragments(
    const Nodes *a, const Nodes *b, int i, int j, const double *common
) noexcept:
    """C(n1, n2) of Collins and Duffy (2001), before its decay, for two nodes with one label."""
    cdef int child_a = i + 1, child_b = j + 1, end_a = i + a.sizes[i], end_b = j + b.sizes[j]
    cdef double product = a.words[i] == b.words[j]
    while child_a < end_a and child_b < end_b and a.labels[child_a] == b.labels[child_b]:
        product *= 1 + common[child_a * b.count + child_b]
        child_a, child_b = child_a + a.sizes[child_a], child_b + b.sizes[child_b]
    return product if child_a == end_a and child_b == end_b else 0


cdef double kernel(const Nodes *a, const Nodes *b, double decay, double *common) noexcept:
    """The sum of C over all pairs of nodes. `common` gets C for each pair with one label."""
    cdef int i, j
    cdef double total = 0
    for i in reversed(range(a.count)):
        for j in range(b.count):
            if a.labels[i] == b.labels[j]:
                common[i * b.count + j] = decay * common_fragments(a, b, i, j, common)
                total += common[i * b.count + j]
    return total


def kernel_similarity(Columns first not None, Columns second not None, double decay, bint words):
    """K(a, b) / sqrt(K(a, a) K(b, b)), where K is the subset tree kernel and 0 < decay <= 1."""
    cdef Nodes a, b
    cdef dict ids = {}
    read_nodes(&a, first, ids, words)
    read_nodes(&b, second, ids, words)
    cdef Py_ssize_t most = max(a.count, b.count)
    cdef Table table = Table(most * most * sizeof(double))
    cdef double *common = <double *>table.cells
    cdef double shared = kernel(&a, &b, decay, common)
    # Dividing first keeps the product in range, and gives exactly 1 for equal trees.
    return min(
        1.0, sqrt(shared / kernel(&a, &a, decay, common) * (shared / kernel(&b, &b, decay, common)))
    )
