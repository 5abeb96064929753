from libc.stddef cimport ptrdiff_t
from libc.stdint cimport int8_t, int16_t, uint8_t, uint32_t


cdef extern from "kernels.h" nogil:
    const bint FASTRNN_SANITIZED
    const float RULED_OUT
    const int TANH_UNITS, TANH_TO_BYTE, LSTM_TO_BYTE, BYTE_ZERO, FIXED_LANES, MOST_INPUTS
    enum: MOST_ROWS, ATTENTION_ROWS

    float BYTE_UNIT(int)

    void prefetch_bytes(const void *, int)
    void prefetch(const float *, int)

    ctypedef struct Packed:
        int inputs, outputs
        void *data

    ctypedef struct Product:
        const float *x
        const float *bias
        float *y
        ptrdiff_t x_stride, y_stride
        int rows

    ctypedef struct Row:
        const float *head
        const float *tail
        const float *base
        float *y

    ctypedef struct ByteProduct:
        const uint8_t **x
        void **y
        int count
        float unit
        const float *bias

    ctypedef struct LstmStep:
        const int16_t *input
        const int16_t *recurrent
        int16_t *cell
        uint8_t *hidden
        const int16_t *below
        int16_t *sum
        uint8_t *sum_bytes

    ctypedef struct AdamStep:
        float rate, gradient_scale, beta1, beta2, epsilon, keep

    ctypedef struct Kernels:
        const char *name
        size_t (*int8_bytes)(int, int) noexcept nogil
        int (*int8_pack)(Packed *, const float *, ptrdiff_t, ptrdiff_t) noexcept nogil
        int (*int8_product)(const Packed *, const Row *, int, int) noexcept nogil
        void (*product_to_floats)(const Packed *, const ByteProduct *) noexcept nogil
        void (*product_to_fixed)(const Packed *, const ByteProduct *) noexcept nogil
        void (*to_bytes)(uint8_t *, const float *, int, float) noexcept nogil
        void (*to_fixed)(int16_t *, const float *, int) noexcept nogil
        float (*dot)(const float *, const float *, int) noexcept nogil
        void (*add_scaled)(float *, const float *, float, int) noexcept nogil
        void (*add_scaled_int8)(float *, const int8_t *, float, int) noexcept nogil
        void (*tanh)(float *, int) noexcept nogil
        void (*sigmoid)(float *, int) noexcept nogil
        void (*tanh_backward)(float *, const float *, int) noexcept nogil
        float (*softmax)(float *, int) noexcept nogil
        int (*argmax)(const float *, int) noexcept nogil
        void (*dropout)(float *, int, float, uint32_t) noexcept nogil
        void (*adam)(float *, float *, float *, const float *, int, const AdamStep *) noexcept nogil
        void (*fixed_lstm_step)(const LstmStep *, int, int) noexcept nogil
        void (*lstm_step)(float *, const float *, float *, float *, int) noexcept nogil
        void (*lstm_step_backward)(
            float *, const float *, const float *, const float *, float *, int
        ) noexcept nogil
        void (*compose)(const void **, float *, int) noexcept nogil
        void (*compose_scores)(const void **, int, const float *, int, float *) noexcept nogil
        void (*fixed_compose)(const void **, uint8_t *, int) noexcept nogil
        void (*fixed_scores)(
            const void **, int, const int16_t *, float, int, float *
        ) noexcept nogil
        float (*softplus_gain)(const float *, const float *, int) noexcept nogil
        void (*span_scores)(const float *, int, float *, int) noexcept nogil
        float (*inside_outside)(const float *, float *, float *, int) noexcept nogil
        void (*viterbi)(const float *, float *, int) noexcept nogil
        void (*gelu)(float *, int) noexcept nogil
        void (*add_and_normalize)(
            float *, const float *, const float *, const float *, float, int
        ) noexcept nogil
        void (*attend)(const float *, int, int, int, float *, float *) noexcept nogil

    ctypedef struct Outer:
        const float *x
        const float *d_y
        float *sums
        ptrdiff_t x_stride, d_y_stride, sums_stride
        int rows, inputs, outputs

    ctypedef struct PackedKernels:
        size_t (*bytes)(int, int) noexcept nogil
        void (*pack)(Packed *, const float *, ptrdiff_t, ptrdiff_t) noexcept nogil
        int (*product)(const Packed *, const Product *) noexcept nogil
        int (*outer)(const Outer *) noexcept nogil


cdef inline int padded(int n) noexcept nogil:
    """The room that a vector of n numbers takes in bytes or in fixed point."""
    return (n + FIXED_LANES - 1) // FIXED_LANES * FIXED_LANES


cdef const Kernels *kernels() except NULL
cdef const PackedKernels *packed_kernels(bint bfloat16) except? NULL
