from fastrnn.kernels._kernels cimport Kernels


cdef void prune(
    const Kernels *k, const float *scores, int n, float floor, float *work, float *kept
) noexcept nogil

cdef void rule_out_crossing(float *scores, int n, int start, int end) noexcept nogil
