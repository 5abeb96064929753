cdef enum:
    # The kinds of decision. The decision project(Y) is PROJECT + Y.
    SHIFT, ATTACH, MODIFY, FINISH, PROJECT, KINDS

cdef enum:
    # The labels of the nodes that are not phrases.
    ROOT = -2
    WORD = -1

cdef enum:
    # `links`: the latest steps of the top node, the node under it, and the top node's children.
    OWN, BELOW, FIRST_CHILD, LAST_CHILD, LINKS

cdef enum:
    # `inputs`: rows of a table that has kinds, labels, and then two rows for each token.
    LAST_KIND, TOP_LABEL, LAST_WORD, FIRST_WORD, INPUTS


# A parser state, and the network's inputs in it. The BELOW links make up the stack, so states share
# their history and none is ever copied or changed. -1 stands for no link and no input.
cdef struct State:
    int links[LINKS]
    int inputs[INPUTS]
    int legal  # a bit for each kind of decision
    int position  # the next token
    int label
    int only_child  # its label, if the top node has just one child and that is a phrase
    int previous
    int decision  # what led here from the previous state


# A phrase of a given tree that has begun and not ended. `slot` indexes its project decision.
cdef struct OpenPhrase:
    int label, start, end, slot, next_kind


cdef class TransitionSystem:
    cdef readonly int labels, symbols
    cdef readonly bint conditional
    cdef const int[::1] lowest
    cdef const int[:, ::1] fused

    cdef bint must_branch(self, int label, int only_child) noexcept nogil
    cdef void start(self, State *state, int position) noexcept nogil
    cdef void advance(
        self, State *states, int index, int previous, int decision, int end
    ) noexcept nogil
    cdef int reduce(self, OpenPhrase *stack, int depth, int position, int *out, int *size) noexcept
