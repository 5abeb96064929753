/* Int8 products. Each weight column has its own scale, and the sums are exact integers, so a row's
   result never depends on the other rows. */

#define PANEL (2 * LANES) /* weight columns that are stored together */

/* Without a dot instruction, eight products are summed in 16 bits: of each RUN of inputs, the first
   two of every four, or the last two. A column's scale keeps the positive weights of such a group
   within GROUP_LIMIT, and the negative ones too. Rounding adds at most 4, and 255 * 124 < 2^15, so
   no sum overflows and every instruction set computes the same integers. */
#define RUN 16
#define GROUP_LIMIT 120

#if defined(AVX) || defined(NEON)
/* A panel holds some inputs of each column side by side, as many as one instruction sums. */
#ifdef SMMLA
#define ABREAST 8
#else
#define ABREAST 4
#endif
typedef int8_t weight_t;
#define WEIGHT_AT(k, n, depth)                                                   \
    ((size_t)(n) / PANEL * PANEL * (depth) + (k) / ABREAST * ABREAST * PANEL + \
     (n) % PANEL * ABREAST + (k) % ABREAST)
#else
/* Whole columns of 16-bit numbers: compilers vectorise that dot product well. */
typedef int16_t weight_t;
#define WEIGHT_AT(k, n, depth) ((size_t)(n) * (depth) + (k))
#endif

typedef struct {
    int depth;
    float *scales;
    int32_t *offsets; /* where the sums start, which undoes BYTE_ZERO */
    weight_t *weights;
    /* A list for each strip of FIXED_LANES columns: how many runs have a weight that is not zero,
       and the first input of each. A product passes over the others. */
    uint16_t *runs;
} Int8Layout;

INLINE uint16_t *runs_of(const Int8Layout *w, int column) {
    return w->runs + (size_t)column / FIXED_LANES * (1 + w->depth / RUN);
}

/* Loops over the runs that the columns from `column` on read. Its body must not be a bare UNROLL
   loop, or GCC unrolls this one in its place. */
#define OVER_RUNS                                                                   \
    const uint16_t *const list = runs_of(w, column), *const end = list + 1 + *list; \
    for (const uint16_t *run = list + 1; run != end; run++)

/* What a tile prefetches: a cache line for each run. `is_wanted` is known at compile time. */
typedef struct {
    int is_wanted;
    const char *from;
} Ahead;

/* A run's first input. */
INLINE ptrdiff_t start_of(const uint16_t *run, const Ahead ahead) {
    if (ahead.is_wanted) prefetch_bytes(ahead.from + *run * (64 / RUN), 1);
    return *run;
}

/* Each tiles.h defines these:

   TILE_ROWS, TILE_VECTORS   the rows, and vectors of columns, whose sums fill the registers
   tile_sums                 the sums of some rows of bytes, for the columns from `column` on
   store_inputs              rounds a vector to bytes
   store_four                scales and rounds four, which share their packing and their store */
#define OVER_TILE                             \
    UNROLL for (int r = 0; r < rows; r++)     \
        UNROLL for (int v = 0; v < vectors; v++)
#if defined(AVX)
#include "x86/tiles.h"
#elif defined(NEON)
#include "arm/tiles.h"
#else
#include "portable/tiles.h"
#endif

INLINE Int8Layout int8_layout(const Packed *packed) {
    const int columns = round_up(packed->outputs, FIXED_LANES), depth = round_up(packed->inputs, RUN);
    float *scales = packed->data;
    weight_t *weights = (weight_t *)(scales + 2 * columns);
    Int8Layout layout = {depth, scales, (int32_t *)(scales + columns), weights,
                         (uint16_t *)(weights + (size_t)columns * depth)};
    return layout;
}

static size_t int8_bytes(int inputs, int outputs) {
    const int columns = round_up(outputs, FIXED_LANES), depth = round_up(inputs, RUN);
    const int run_bytes = columns / FIXED_LANES * (1 + depth / RUN) * sizeof(uint16_t);
    return columns * (8 + depth * sizeof(weight_t)) + round_up(run_bytes, 64);
}

/* Stores four inputs' weights for a vector of columns. A column's four lie side by side. */
INLINE void store_weights(weight_t *to, float whole[4][LANES], int depth) {
    for (int l = 0; l < LANES; l++) {
#if defined(AVX) || defined(NEON)
#define BYTE(i) (((uint32_t)(int32_t)whole[i][l] & 255) << 8 * i)
        const uint32_t four = BYTE(0) | BYTE(1) | BYTE(2) | BYTE(3); /* so that the loop vectorises */
        memcpy(to + l * ABREAST, &four, 4);
#else
        for (int i = 0; i < 4; i++) to[(size_t)l * depth + i] = (weight_t)whole[i][l];
#endif
    }
}

/* Packs one panel. `weights` has room for its floats, side by side. */
INLINE void pack_panel(const Int8Layout *to, int column, const float *weights) {
    for (int at = 0; at < PANEL; at += LANES) {
        vec largest = vset(1e-20f), sum = vset(0);
        for (int first = 0; first < to->depth; first += RUN)
            for (int pair = first; pair < first + 4; pair += 2) {
                vec sizes = vset(0), signed_sum = vset(0);
                for (int i = 0; i < RUN / 2; i++) {
                    vec w = vload(weights + (pair + i / 2 * 4 + i % 2) * PANEL + at, LANES);
                    sizes = vadd(sizes, vabs(w)), signed_sum = vadd(signed_sum, w);
                }
                largest = vmax(vmul(vadd(sizes, vabs(signed_sum)), vset(0.5f)), largest);
            }
        const vec scale = vdiv(largest, vset(GROUP_LIMIT)), inverse = vdiv(vset(1), scale);
        float whole[4][LANES];
        for (int k = 0; k < to->depth; k += 4) {
            UNROLL for (int i = 0; i < 4; i++) {
                vec w = vmul(vload(weights + (k + i) * PANEL + at, LANES), inverse);
                w = vround(vmax(vmin(w, vset(GROUP_LIMIT)), vset(-GROUP_LIMIT)));
                sum = vadd(sum, w);
                vstore(whole[i], w, LANES);
            }
            store_weights(to->weights + WEIGHT_AT(k, column + at, to->depth), whole, to->depth);
        }
        vstore(to->scales + column + at, scale, LANES);
        vstore(whole[0], sum, LANES);
        for (int l = 0; l < LANES; l++)
            to->offsets[column + at + l] = -BYTE_ZERO * (int32_t)whole[0][l];
    }
}

static int is_zero(const float *w, int inputs, int outputs, ptrdiff_t k_stride, ptrdiff_t n_stride) {
    for (int k = 0; k < inputs; k++)
        for (int n = 0; n < outputs; n++)
            if (w[k * k_stride + n * n_stride] != 0) return 0;
    return 1;
}

static void list_runs(const Packed *packed, const float *w, ptrdiff_t k_stride, ptrdiff_t n_stride) {
    const Int8Layout to = int8_layout(packed);
    for (int column = 0; column < packed->outputs; column += FIXED_LANES) {
        uint16_t *runs = runs_of(&to, column);
        runs[0] = 0;
        for (int k = 0; k < packed->inputs; k += RUN)
            if (!is_zero(w + k * k_stride + column * n_stride, smaller(RUN, packed->inputs - k),
                         smaller(FIXED_LANES, packed->outputs - column), k_stride, n_stride))
                runs[++runs[0]] = (uint16_t)k;
    }
}

static int int8_pack(Packed *packed, const float *w, ptrdiff_t k_stride, ptrdiff_t n_stride) {
    const Int8Layout to = int8_layout(packed);
    float *weights = calloc(to.depth, PANEL * sizeof(float));
    if (!weights) return -1;
    for (int column = 0; column < round_up(packed->outputs, FIXED_LANES); column += PANEL) {
        const int columns = smaller(PANEL, packed->outputs - column);
        if (columns < PANEL) memset(weights, 0, (size_t)to.depth * PANEL * sizeof(float));
        for (int k = 0; k < packed->inputs; k++) {
            const float *row = w + k * k_stride + column * n_stride;
            if (n_stride == 1 && columns == PANEL)
                memcpy(weights + k * PANEL, row, PANEL * sizeof(float));
            else
                for (int n = 0; n < columns; n++) weights[k * PANEL + n] = row[n * n_stride];
        }
        pack_panel(&to, column, weights);
    }
    free(weights);
    list_runs(packed, w, k_stride, n_stride);
    return 0;
}

/* It may write up to a vector past the end. */
INLINE void store_scaled(uint8_t *to, const float *x, int n, vec inverse) {
    for (; n >= 4 * LANES; n -= 4 * LANES, x += 4 * LANES, to += 4 * LANES)
        store_four(to, x, inverse);
    EACH(n, store_inputs(to + i, vmul(LOAD(x), inverse)));
}

static void to_bytes(uint8_t *to, const float *x, int n, float unit) {
    memset(to, BYTE_ZERO, round_up(n, FIXED_LANES));
    EACH(n, store_inputs(to + i, vmax(vmin(vmul(LOAD(x), vset(1 / unit)), vset(127)), vset(-127))));
}

INLINE vec largest_sizes(vec top, const float *x, int n) {
#define SIZES(j) vabs(vload(x + j * LANES, LANES))
    for (; n >= 4 * LANES; n -= 4 * LANES, x += 4 * LANES)
        top = vmax(vmax(vmax(SIZES(0), SIZES(1)), vmax(SIZES(2), SIZES(3))), top);
    EACH(n, top = vmax(vabs(LOAD(x)), top));
    return top;
}

/* A row's scale is found while the row before it is converted, so that neither waits. */
INLINE void quantise(uint8_t *to, float *scales, const Row *rows, int count, int split, int inputs,
                     int depth) {
    vec inverse = vset(0);
    for (int r = 0; r <= count; r++) {
        const vec previous = inverse;
        if (r < count) {
            const vec top = largest_sizes(vset(1e-20f), rows[r].head, split);
            const float size = vlargest(largest_sizes(top, rows[r].tail, inputs - split));
            scales[r] = size / 127, inverse = vset(127 / size);
        }
        if (r) {
            store_scaled(to, rows[r - 1].head, split, previous);
            store_scaled(to + split, rows[r - 1].tail, inputs - split, previous);
            to += depth;
        }
    }
}

/* A product's rows are bytes, and its sums end in one of three ways. */
enum { OWN_SCALES, TO_FLOATS, TO_FIXED };
typedef struct {
    ByteProduct bytes;
    const Row *rows;     /* for OWN_SCALES, in place of the bytes' `y` and `bias` */
    const float *scales; /* and of their `unit` */
} Job;

/* What turns the sums of a tile's columns into results. */
typedef struct {
    vec scale[TILE_VECTORS], bias[TILE_VECTORS];
} Columns;

/* Computes the tile that starts at row `first`, and stores those of its columns that exist. */
INLINE void tile(const int ending, const int rows, const int vectors, const Int8Layout *w,
                 const Job *job, const Columns *of, int first, int column, const int columns) {
    vec sums[TILE_ROWS][TILE_VECTORS];
    /* A transformer's weights are too many for the cache. So the tiles of these columns share the
       work of prefetching the next ones. Products of bytes have small matrices, and need none. */
    const size_t width = vectors * LANES;
    const weight_t *next = w->weights + (column + width) * w->depth;
    const weight_t *own_share = next + first * width * w->depth / MOST_ROWS;
    const Ahead ahead = {ending == OWN_SCALES, (const char *)own_share};
    tile_sums(sums, rows, vectors, job->bytes.x + first, w, column, ahead);
    READ_AFRESH(of);
    if (ending == OWN_SCALES) {
        OVER_TILE {
            const Row *row = job->rows + first + r;
            const int i = column + v * LANES, m = smaller(columns - v * LANES, LANES);
            const vec scale = vmul(of->scale[v], vset(job->scales[first + r]));
            if (m > 0) STORE(row->y, vfma(sums[r][v], scale, LOAD(row->base)));
        }
        return;
    }
    OVER_TILE sums[r][v] = vfma(sums[r][v], of->scale[v], of->bias[v]);
    UNROLL for (int r = 0; r < rows; r++) {
        void *y = job->bytes.y[first + r];
        UNROLL for (int v = 0; v < vectors; v++) {
            const int i = column + v * LANES, m = smaller(columns - v * LANES, LANES);
            if (ending == TO_FLOATS && m > 0) STORE((float *)y, sums[r][v]);
            if (ending == TO_FIXED && v % 2 == 0)
                store_shorts((int16_t *)y + i, sums[r][v], sums[r][v + 1]);
        }
    }
}

/* All the rows of some columns, in the tallest tiles that fit. */
INLINE void tiles(const int ending, const int vectors, const Int8Layout *w, const Job *job,
                  int column, const int columns) {
#define TILES(size)                                  \
    for (; r + size <= job->bytes.count; r += size) \
    tile(ending, size, vectors, w, job, &of, r, column, columns)
    const float units = ending == TO_FIXED ? PART_UNITS : 1;
    Columns of;
    UNROLL for (int v = 0; v < vectors; v++) {
        const int i = column + v * LANES;
        of.scale[v] = vmul(vload(w->scales + i, LANES), vset(job->bytes.unit * units));
        if (ending != OWN_SCALES) of.bias[v] = vmul(vload(job->bytes.bias + i, LANES), vset(units));
    }
    int r = 0;
    TILES(TILE_ROWS);
    TILES(TILE_ROWS / 2);
    TILES(1);
}

INLINE void multiply(const int ending, const Packed *packed, const Job *job) {
    const Int8Layout w = int8_layout(packed);
    const int wide = TILE_VECTORS * LANES;
    const int outputs = round_up(packed->outputs, ending == TO_FIXED ? FIXED_LANES : 1);
    for (int column = 0; column < outputs;)
        /* A tile that is wider than a strip takes the runs of its first, so that must have all. */
        if (column + wide <= outputs && (wide <= FIXED_LANES || *runs_of(&w, column) == w.depth / RUN)) {
            tiles(ending, TILE_VECTORS, &w, job, column, wide);
            column += wide;
        } else {
            tiles(ending, 2, &w, job, column, outputs - column);
            column += PANEL;
        }
}

static void product_to_floats(const Packed *packed, const ByteProduct *product) {
    const Job job = {*product, NULL, NULL};
    multiply(TO_FLOATS, packed, &job);
}

static void product_to_fixed(const Packed *packed, const ByteProduct *product) {
    const Job job = {*product, NULL, NULL};
    multiply(TO_FIXED, packed, &job);
}

/* The quantised rows lie on the stack unless they need more than this. */
#define STACK_BYTES (MOST_ROWS * 1024)

static int int8_product(const Packed *packed, const Row *rows, int count, int split) {
    const int depth = round_up(packed->inputs, RUN);
    uint8_t on_stack[STACK_BYTES + LANES];
    uint8_t *bytes = count * depth <= STACK_BYTES ? on_stack : malloc(count * depth + LANES);
    if (!bytes) return -1;
    const uint8_t *x[MOST_ROWS];
    float scales[MOST_ROWS];
    /* What lies past a row's inputs meets weights of zero, so it may be anything. */
    for (int r = 0; r < count; r++) x[r] = bytes + r * depth;
    const Job job = {{x, NULL, count, 1, NULL}, rows, scales};
    quantise(bytes, scales, rows, count, split, packed->inputs, depth);
    multiply(OWN_SCALES, packed, &job);
    if (bytes != on_stack) free(bytes);
    return 0;
}
