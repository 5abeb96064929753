from fastrnn.kernels._kernels cimport Kernels


cdef class SpanningTree:
    cdef const Kernels *kernels
    cdef int longest
    cdef int[::1] group, container, row, path, on_path, head, dependent
    cdef short[::1] dependents
    cdef float[::1] entering

    cdef void find(self, float *scores, int n, int *heads) noexcept nogil
    cdef bint is_tree(self, const int *heads, int n) noexcept nogil
    cdef int contract(self, float *scores, int n) noexcept nogil
    cdef void merge(self, float *scores, int n, int into, int member) noexcept nogil
