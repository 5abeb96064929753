/* The inner loops, as one table of functions for each instruction set. */
#ifndef FASTRNN_KERNELS_H
#define FASTRNN_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define FASTRNN_X86 1
/* Older compilers know neither AVX-VNNI nor bfloat16. */
#if defined(__clang__) ? __clang_major__ >= 14 : __GNUC__ >= 11
#define FASTRNN_RECENT_X86 1
#endif
#endif

/* Under AddressSanitizer, buffers keep no spare room in which an overrun could hide. */
#ifdef __SANITIZE_ADDRESS__
#define FASTRNN_SANITIZED 1
#else
#define FASTRNN_SANITIZED 0
#endif

/* A span score at or below this rules the span out. */
#define RULED_OUT -1e9f
/* Parsing holds vectors in two narrow forms, each padded to a multiple of FIXED_LANES.

   Fixed point: int16. What goes into a tanh counts in 1 / PART_UNITS, and what comes out of one in
   1 / TANH_UNITS.
   Bytes: uint8, the input of an int8 product. Byte b stands for (b - BYTE_ZERO) times a unit. A
   fixed-point x becomes BYTE_ZERO + round(x * scale / 32768), so the unit is BYTE_UNIT(scale). */
#define FIXED_LANES 32
#define PART_UNITS 508.0f
#define TANH_UNITS 4096
#define BYTE_ZERO 128
#define BYTE_UNIT(scale) (32768.0f / TANH_UNITS / (scale))
/* The scales that use a byte's whole range: for a tanh, and for an LSTM's output, which is at most
   tanh(1) because its cell is a running mean of tanh values. */
#define TANH_TO_BYTE 1016
#define LSTM_TO_BYTE 1332

/* The most rows that one call of `int8_product` takes, and the most inputs of an int8 matrix. */
#define MOST_ROWS 96
#define MOST_INPUTS 32768
/* The queries that attend together. */
#define ATTENTION_ROWS 8

/* Starts to bring n bytes into the cache. */
static inline void prefetch_bytes(const void *x, int n) {
#ifdef __GNUC__
    for (int i = 0; i < n; i += 64) __builtin_prefetch((const char *)x + i, 0, 2);
#endif
}

static inline void prefetch(const float *x, int n) { prefetch_bytes(x, n * (int)sizeof(float)); }

/* A packed (inputs x outputs) matrix. */
typedef struct {
    int inputs, outputs;
    void *data;
} Packed;

/* y = x W + bias, or y += x W without a bias. Strides count floats. */
typedef struct {
    const float *x, *bias;
    float *y;
    ptrdiff_t x_stride, y_stride;
    int rows;
} Product;

/* One row of y = base + [head | tail] W. Its parts may lie anywhere, and `base` may be `y`. */
typedef struct {
    const float *head, *tail, *base;
    float *y;
} Row;

/* y[r] = bias + x[r] W for rows of bytes in this unit, which may lie anywhere. `bias` and each
   x[r] are padded to FIXED_LANES. */
typedef struct {
    const uint8_t *const *x;
    void *const *y;
    int count;
    float unit;
    const float *bias;
} ByteProduct;

/* One token's step through one direction of an LSTM layer. */
typedef struct {
    const int16_t *input, *recurrent; /* two shares of the gates: forget, output, candidate */
    int16_t *cell;                    /* in 1 / 16384 */
    uint8_t *hidden;                  /* the output, at the scale LSTM_TO_BYTE */
    const int16_t *below;             /* the sum of the lower layers' outputs */
    int16_t *sum;                     /* that plus the output; it may be `below` */
    uint8_t *sum_bytes;
} LstmStep;

typedef struct {
    float rate, gradient_scale, beta1, beta2, epsilon, keep;
} AdamStep;

typedef struct {
    const char *name;

    size_t (*int8_bytes)(int inputs, int outputs);
    /* Element (k, n) is w[k * k_stride + n * n_stride]. Returns -1 when out of memory. */
    int (*int8_pack)(Packed *packed, const float *w, ptrdiff_t k_stride, ptrdiff_t n_stride);
    /* Quantises each row at its own scale. A row's first `split` inputs are its head. Returns -1
       when out of memory. */
    int (*int8_product)(const Packed *packed, const Row *rows, int count, int split);
    /* The first writes `outputs` floats a row. The second writes padded fixed point. */
    void (*product_to_floats)(const Packed *packed, const ByteProduct *product);
    void (*product_to_fixed)(const Packed *packed, const ByteProduct *product);
    /* Conversions, which saturate, and which fill the padding with zeros. */
    void (*to_bytes)(uint8_t *to, const float *x, int n, float unit);
    void (*to_fixed)(int16_t *to, const float *x, int n);

    float (*dot)(const float *a, const float *b, int n);
    /* y += scale * x */
    void (*add_scaled)(float *y, const float *x, float scale, int n);
    void (*add_scaled_int8)(float *y, const int8_t *x, float scale, int n);
    void (*tanh)(float *x, int n);
    void (*sigmoid)(float *x, int n);
    /* gradient *= 1 - y^2 */
    void (*tanh_backward)(float *gradient, const float *y, int n);
    /* Probabilities in place; returns the log of the normaliser. */
    float (*softmax)(float *x, int n);
    int (*argmax)(const float *x, int n);
    /* Multiplies by a mask that depends only on `seed` and the position. */
    void (*dropout)(float *x, int n, float rate, uint32_t seed);
    void (*adam)(float *w, float *mean, float *square, const float *gradient, int n,
                 const AdamStep *step);

    /* The step for parsing. `scale` makes `sum_bytes`. Each gate has n units, but whole vectors are
       read and written: up to n rounded up to FIXED_LANES. */
    void (*fixed_lstm_step)(const LstmStep *step, int scale, int n);
    /* `gates` (3n: forget, output, candidate) holds the recurrent share and is left activated. */
    void (*lstm_step)(float *gates, const float *input_gates, float *cell, float *hidden, int n);
    /* Turns activated `gates` into their gradient, and `d_cell` into the previous step's. */
    void (*lstm_step_backward)(float *gates, const float *cell, const float *previous_cell,
                               const float *d_hidden, float *d_cell, int n);

    /* `parts` is W1 left, W2 right, W3 before and W4 after. */
    void (*compose)(const void *const parts[4], float *parent, int n);
    /* R p for `count` parents, from four parts each. */
    void (*compose_scores)(const void *const *parts, int count, const float *weights, int n,
                           float *scores);
    /* The same two for parts in fixed point, where n is a multiple of FIXED_LANES. The parent is
       at the scale TANH_TO_BYTE, and a score is `scale` times its integer sum. */
    void (*fixed_compose)(const void *const parts[4], uint8_t *parent, int n);
    void (*fixed_scores)(const void *const *parts, int count, const int16_t *weights, float scale,
                         int n, float *scores);
    /* The sum over hidden units of softplus(x + shift) - softplus(x). */
    float (*softplus_gain)(const float *x, const float *shift, int n);
    /* Charts are (n x n), indexed [width - 1][start]. `keys` has a row for each boundary: `size`
       floats for a span that opens there, then as many for one that closes. */
    void (*span_scores)(const float *keys, int size, float *scores, int n);
    /* Returns the log partition. */
    float (*inside_outside)(const float *scores, float *inside, float *marginals, int n);
    /* The score of the best subtree over each span. */
    void (*viterbi)(const float *scores, float *inside, int n);

    void (*gelu)(float *x, int n);
    /* x becomes the layer normalization of x + addend. */
    void (*add_and_normalize)(float *x, const float *addend, const float *gain, const float *bias,
                              float epsilon, int n);
    /* One head's self-attention within a sequence of `count` pieces. A row of `qkv` has the head's
       n floats of query, of key and of value, `width` apart, and a row of `out` has `width` floats.
       `room` has count * (3 * n + ATTENTION_ROWS) floats. */
    void (*attend)(const float *qkv, int width, int count, int n, float *room, float *out);
} Kernels;

/* The index-th table that this CPU can run, fastest first; NULL past the last. */
const Kernels *fastrnn_kernels(int index);

/* sums (inputs x outputs) += x^T d_y: the gradient of the weights of y = x W. */
typedef struct {
    const float *x, *d_y;
    float *sums;
    ptrdiff_t x_stride, d_y_stride, sums_stride;
    int rows, inputs, outputs;
} Outer;

/* Products of floats, with packed weights. The last two return -1 when out of memory. */
typedef struct {
    size_t (*bytes)(int inputs, int outputs);
    void (*pack)(Packed *packed, const float *w, ptrdiff_t k_stride, ptrdiff_t n_stride);
    int (*product)(const Packed *packed, const Product *product);
    int (*outer)(const Outer *outer);
} PackedKernels;

/* Those that go with a table: in bfloat16 if that is wanted and the CPU has it, and otherwise in
   float32. NULL means that there are none, and BLAS must serve. */
const PackedKernels *fastrnn_packed_kernels(const Kernels *table, int bfloat16);

#endif
