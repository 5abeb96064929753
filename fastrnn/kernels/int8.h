/* Int8 products. Each input row and each weight column has its own scale, and the sums are exact
   integers, so a row's result never depends on the other rows. */

#define PANEL (2 * LANES) /* weight columns that are stored together */

/* Without a dot instruction, eight products are summed in 16 bits: of each RUN of inputs, the first
   two of every four, or the last two. A column's scale keeps the positive weights of such a group
   within GROUP_LIMIT, and the negative ones too. Rounding adds at most 4, and 255 * 124 < 2^15, so
   no sum overflows and every instruction set computes the same integers. */
#define RUN 16
#define GROUP_LIMIT 120

#if LANES > 4
/* A panel holds four inputs of each column side by side, as the dot instructions want them.
   Those take unsigned inputs, so inputs carry an offset of 128 that the sums start by undoing. */
typedef int8_t weight_t;
typedef uint8_t input_t;
#define WEIGHT_AT(k, n, depth) \
    ((size_t)(n) / PANEL * PANEL * (depth) + (k) / 4 * 4 * PANEL + (n) % PANEL * 4 + (k) % 4)
#else
/* Whole columns of 16-bit numbers: compilers vectorise that dot product well. */
typedef int16_t weight_t;
typedef int16_t input_t;
#define WEIGHT_AT(k, n, depth) ((size_t)(n) * (depth) + (k))
#endif

typedef struct {
    int depth;
    float *scales;
    int32_t *offsets;
    weight_t *weights;
} Int8Layout;

INLINE Int8Layout int8_layout(const Packed *packed) {
    int columns = round_up(packed->outputs, PANEL);
    float *scales = packed->data;
    Int8Layout layout = {round_up(packed->inputs, RUN), scales, (int32_t *)(scales + columns),
                         (weight_t *)(scales + 2 * columns)};
    return layout;
}

static size_t int8_bytes(int inputs, int outputs) {
    return round_up(outputs, PANEL) * (8 + round_up(inputs, RUN) * sizeof(weight_t));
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
        float whole[LANES];
        for (int k = 0; k < to->depth; k++) {
            vec w = vmul(vload(weights + k * PANEL + at, LANES), inverse);
            w = vround(vmax(vmin(w, vset(GROUP_LIMIT)), vset(-GROUP_LIMIT)));
            sum = vadd(sum, w);
            vstore(whole, w, LANES);
            weight_t *row = to->weights + WEIGHT_AT(k, column + at, to->depth);
            for (int l = 0; l < LANES; l++) row[WEIGHT_AT(0, l, to->depth)] = (weight_t)whole[l];
        }
        vstore(to->scales + column + at, scale, LANES);
        vstore(whole, sum, LANES);
        for (int l = 0; l < LANES; l++) to->offsets[column + at + l] = -128 * (int32_t)whole[l];
    }
}

static int int8_pack(Packed *packed, const float *w, ptrdiff_t k_stride, ptrdiff_t n_stride) {
    const Int8Layout to = int8_layout(packed);
    float *weights = calloc(to.depth, PANEL * sizeof(float));
    if (!weights) return -1;
    for (int column = 0; column < packed->outputs; column += PANEL) {
        const int columns = smaller(PANEL, packed->outputs - column);
        for (int k = 0; k < packed->inputs; k++)
            for (int n = 0; n < columns; n++)
                weights[k * PANEL + n] = w[k * k_stride + (column + n) * n_stride];
        pack_panel(&to, column, weights);
    }
    free(weights);
    return 0;
}

INLINE void store_inputs(input_t *to, vec x) {
#if LANES == 16
    _mm_storeu_si128((__m128i *)to, OP(cvtepi32_epi8)(OP(cvtps_epi32)(vadd(x, vset(128)))));
#elif LANES == 8
    ivec whole = OP(cvtps_epi32)(vadd(x, vset(128)));
    __m128i halves = _mm_packs_epi32(OP(castsi256_si128)(whole), OP(extracti128_si256)(whole, 1));
    _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(halves, halves));
#else
    vec whole = vto_bits(vround(vmin(vmax(x, vset(-127)), vset(127))));
    for (int l = 0; l < LANES; l++) to[l] = (input_t)whole.i[l];
#endif
}

/* Four vectors at once share their packing and their store. */
INLINE void store_four(input_t *to, const float *x, vec inverse) {
#if LANES > 4
#define WHOLE(j) OP(cvtps_epi32)(vadd(vmul(vload(x + j * LANES, LANES), inverse), vset(128)))
    const ivec bytes = OP(packus_epi16)(OP(packs_epi32)(WHOLE(0), WHOLE(1)),
                                        OP(packs_epi32)(WHOLE(2), WHOLE(3)));
#endif
#if LANES == 16
    const ivec order = OP(setr_epi32)(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    OP(storeu_si512)(to, OP(permutexvar_epi32)(order, bytes));
#elif LANES == 8
    const ivec order = OP(setr_epi32)(0, 4, 1, 5, 2, 6, 3, 7);
    OP(storeu_si256)((ivec *)to, OP(permutevar8x32_epi32)(bytes, order));
#else
    EACH(4 * LANES, store_inputs(to + i, vmul(LOAD(x), inverse)));
#endif
}

/* It may write up to a vector past the end. */
INLINE void store_scaled(input_t *to, const float *x, int n, vec inverse) {
    for (; n >= 4 * LANES; n -= 4 * LANES, x += 4 * LANES, to += 4 * LANES)
        store_four(to, x, inverse);
    EACH(n, store_inputs(to + i, vmul(LOAD(x), inverse)));
}

INLINE vec largest_sizes(vec top, const float *x, int n) {
#define SIZES(j) vabs(vload(x + j * LANES, LANES))
    for (; n >= 4 * LANES; n -= 4 * LANES, x += 4 * LANES)
        top = vmax(vmax(vmax(SIZES(0), SIZES(1)), vmax(SIZES(2), SIZES(3))), top);
    EACH(n, top = vmax(vabs(LOAD(x)), top));
    return top;
}

/* A row's scale is found while the row before it is converted, so that neither waits. */
INLINE void quantise(input_t *to, float *scales, const Row *rows, int count, int split, int inputs,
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

/* A tile's sums fill the registers: so many rows, by so many vectors of columns. */
#ifdef DOT4
#define TILE_ROWS 6
#define TILE_VECTORS (LANES / 4)
#else
#define TILE_ROWS (LANES == 16 ? 8 : 4)
#define TILE_VECTORS 2
#endif
#define OVER_TILE                             \
    UNROLL for (int r = 0; r < rows; r++)     \
        UNROLL for (int v = 0; v < vectors; v++)

#if LANES > 4
INLINE ivec four_inputs(const input_t *x) {
    int32_t four;
    memcpy(&four, x, 4);
    return OP(set1_epi32)(four);
}

INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors, const input_t *x,
                      const Int8Layout *w, int column) {
#define WEIGHTS(k) iload(panel + v / 2 * PANEL * depth + (k) * PANEL + v % 2 * 4 * LANES)
    const ptrdiff_t depth = w->depth;
    const weight_t *panel = w->weights + column * depth;
    ivec sums[TILE_ROWS][TILE_VECTORS], weights[TILE_VECTORS];
    OVER_TILE sums[r][v] = iload(w->offsets + column + v * LANES);
#ifdef DOT4
    const input_t *end = x + depth;
    do {
        UNROLL for (int v = 0; v < vectors; v++) weights[v] = WEIGHTS(0);
        OVER_TILE {
            sums[r][v] = DOT4(sums[r][v], four_inputs(x + r * depth), weights[v]);
            PIN(sums[r][v]);
        }
        x += 4, panel += 4 * PANEL;
    } while (x < end);
#else
    for (const input_t *end = x + depth; x < end; x += RUN, panel += RUN * PANEL) {
        ivec low[TILE_ROWS], high[TILE_ROWS];
        UNROLL for (int k = 0; k < RUN; k += 4) {
            UNROLL for (int v = 0; v < 2; v++) weights[v] = WEIGHTS(k);
            UNROLL for (int r = 0; r < rows; r++) {
                ivec inputs = four_inputs(x + r * depth + k);
                ivec a = OP(maddubs_epi16)(inputs, weights[0]);
                ivec b = OP(maddubs_epi16)(inputs, weights[1]);
                low[r] = k ? OP(add_epi16)(low[r], a) : a;
                high[r] = k ? OP(add_epi16)(high[r], b) : b;
                PIN_IN_ORDER(low[r], high[r]);
            }
        }
        OVER_TILE sums[r][v] =
            OP(add_epi32)(sums[r][v], OP(madd_epi16)(v ? high[r] : low[r], OP(set1_epi16)(1)));
    }
#endif
    OVER_TILE out[r][v] = OP(cvtepi32_ps)(sums[r][v]);
}
#else
INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors, const input_t *x,
                      const Int8Layout *w, int column) {
    const int depth = w->depth;
    for (int r = 0; r < rows; r++, x += depth) {
        const weight_t *panel = w->weights + (size_t)column * depth;
        int32_t sums[PANEL] = {0};
        for (int k = 0; k < depth; k++) {
            UNROLL for (int n = 0; n < PANEL; n++) sums[n] += x[k] * panel[n * depth + k];
        }
        for (int n = 0; n < vectors * LANES; n++) out[r][n / LANES].f[n % LANES] = (float)sums[n];
    }
}
#endif

/* Computes one tile, and stores those of its columns that exist. */
INLINE void tile(const int rows, const int vectors, const input_t *x, const float *x_scales,
                 const Int8Layout *w, const Row *to, int column, const int columns) {
    vec sums[TILE_ROWS][TILE_VECTORS];
    tile_sums(sums, rows, vectors, x, w, column);
    const float *w_scales = w->scales + column;
    UNROLL for (int r = 0; r < rows; r++) {
        const float *base = to[r].base + column;
        float *y = to[r].y + column;
        const vec x_scale = vset(x_scales[r]);
        UNROLL for (int i = 0; i < vectors * LANES; i += LANES) {
            const int m = smaller(columns - i, LANES);
            const vec scales = vmul(vload(w_scales + i, LANES), x_scale);
            if (m > 0) STORE(y, vfma(sums[r][i / LANES], scales, LOAD(base)));
        }
    }
}

/* All the rows of some columns, in the tallest tiles that fit. */
INLINE void tiles(const int vectors, const input_t *x, const float *x_scales, const Int8Layout *w,
                  const Row *rows, int count, int column, const int columns) {
#define TILES(size)                      \
    for (; r + size <= count; r += size) \
    tile(size, vectors, x + r * w->depth, x_scales + r, w, rows + r, column, columns)
    int r = 0;
    TILES(TILE_ROWS);
    TILES(TILE_ROWS / 2);
    TILES(1);
}

static int int8_product(const Packed *packed, const Row *rows, int count, int split) {
    const Int8Layout w = int8_layout(packed);
    const int wide = TILE_VECTORS * LANES, outputs = packed->outputs;
    float scales[MOST_ROWS];
    input_t *x = calloc((size_t)count * w.depth + LANES, sizeof(input_t));
    if (!x) return -1;
    quantise(x, scales, rows, count, split, packed->inputs, w.depth);
    int column = 0;
    for (; column + wide <= outputs; column += wide)
        tiles(TILE_VECTORS, x, scales, &w, rows, count, column, wide);
    for (; column < outputs; column += PANEL)
        tiles(2, x, scales, &w, rows, count, column, outputs - column);
    free(x);
    return 0;
}
