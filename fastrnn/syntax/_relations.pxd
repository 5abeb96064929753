from libc.stdint cimport int64_t

cpdef enum Relation:
    SAME
    ANY
    CHILD
    SAME_OR_CHILD
    NTH_CHILD
    PARENT
    PARENT_OF_NTH
    DESCENDANT
    ANCESTOR
    WORD
    NTH_WORD
    # A line of descent: one step of it, or all. The `number` is a `Line`.
    STEP_DOWN
    STEP_UP
    LINE_DOWN
    LINE_UP
    SISTER
    LATER_SISTER
    EARLIER_SISTER
    NEXT_SISTER
    PREVIOUS_SISTER
    NEXT
    PREVIOUS
    LATER
    EARLIER
    CHAIN_DOWN
    CHAIN_UP
    CHAIN_FORWARD
    CHAIN_BACKWARD

cpdef enum Line:
    FIRST_CHILDREN
    LAST_CHILDREN
    ONLY_CHILDREN
    HEAD_CHILDREN

# A phrase, a tag or a word. Nodes are numbered in preorder, and -1 stands for none.
cdef struct Node:
    int symbol  # its label, as a row of the table of symbols
    int phrase  # its number among the tree's phrases; -1 for a tag or a word
    int start, end  # its tokens
    int after  # the first node that is neither this one nor below it
    int parent, previous_sister, last_child
    int position  # among its sisters, from 1
    int head  # its head child, once that has been asked for

# How far a walk over the nodes related to `origin` has come.
cdef struct Cursor:
    int origin
    int node  # the last one given, or -1 before the first
    bint passable  # whether a chain may go on through `node`
    int ancestor, sister  # `..` and `,,`: the sister of an ancestor that is being gone through
    int boundary, furthest  # `.+` and `,+`: the current token boundary, and the last reached
    int64_t *reached  # shape (tokens + 1,): holds `stamp` at each boundary that has been reached
    int64_t stamp


cdef class NodeTable:
    cdef Node *nodes
    cdef int size
    cdef int *words  # each token's word node
    cdef int64_t work  # nodes looked at since the tree was loaded
    cdef readonly Py_ssize_t max_nodes, max_tokens

    cdef object memory
    cdef const int[::1] token_bounds, phrase_bounds, labels, starts, ends, tags
    cdef int names
    cdef const int[::1] categories, conjunctions, punctuation
    cdef const int[:, ::1] ranks

    cdef bint has_any(self, Py_ssize_t tree, const int *column, Py_ssize_t stride) noexcept nogil
    cdef void load(self, Py_ssize_t tree) noexcept nogil
    cdef int head(self, int node) noexcept nogil


cdef int next_related(NodeTable tree, Relation relation, int number, Cursor *at) noexcept nogil
