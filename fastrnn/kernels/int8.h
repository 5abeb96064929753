/* Int8 products. Each input row and each weight column has its own scale, and the sums are exact
   integers, so a row's result never depends on the other rows. */

#define PANEL (2 * LANES) /* weight columns that one tile computes */
#define BLOCK_ROWS 96     /* input rows quantised at a time */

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

/* Returns the row's scale. */
INLINE float quantise(input_t *to, const float *x, int n) {
    vec top = vset(1e-20f);
    EACH(n, top = vmax(vabs(LOAD(x)), top));
    float size = vlargest(top);
    vec inverse = vset(127 / size);
    EACH(n, store_inputs(to + i, vmul(LOAD(x), inverse)));
    return size / 127;
}

#if LANES > 4
#ifdef DOT4
#define TILE_ROWS (LANES == 16 ? 12 : 4)
#else
#define TILE_ROWS (LANES == 16 ? 8 : 4)
#endif

INLINE ivec four_inputs(const input_t *x) {
    int32_t four;
    memcpy(&four, x, 4);
    return OP(set1_epi32)(four);
}

INLINE void tile_sums(vec out[][2], const int rows, const input_t *x, const Int8Layout *w,
                      int column) {
    const weight_t *panel = w->weights + (size_t)column * w->depth;
    const ptrdiff_t depth = w->depth;
    ivec low[TILE_ROWS], high[TILE_ROWS];
    UNROLL for (int r = 0; r < rows; r++) {
        low[r] = iload(w->offsets + column);
        high[r] = iload(w->offsets + column + LANES);
    }
#ifdef DOT4
    for (const input_t *end = x + depth; x < end; x += 4, panel += 4 * PANEL) {
        ivec w_low = iload(panel), w_high = iload(panel + 4 * LANES);
        UNROLL for (int r = 0; r < rows; r++) {
            ivec inputs = four_inputs(x + r * depth);
            low[r] = DOT4(low[r], inputs, w_low);
            high[r] = DOT4(high[r], inputs, w_high);
            PIN(low[r]);
            PIN(high[r]);
        }
    }
#else
    for (const input_t *end = x + depth; x < end; x += RUN, panel += RUN * PANEL) {
        ivec short_low[TILE_ROWS], short_high[TILE_ROWS];
        UNROLL for (int k = 0; k < RUN; k += 4) {
            ivec w_low = iload(panel + k * PANEL), w_high = iload(panel + k * PANEL + 4 * LANES);
            UNROLL for (int r = 0; r < rows; r++) {
                ivec inputs = four_inputs(x + r * depth + k);
                ivec a = OP(maddubs_epi16)(inputs, w_low), b = OP(maddubs_epi16)(inputs, w_high);
                short_low[r] = k ? OP(add_epi16)(short_low[r], a) : a;
                short_high[r] = k ? OP(add_epi16)(short_high[r], b) : b;
                PIN_IN_ORDER(short_low[r], short_high[r]);
            }
        }
        UNROLL for (int r = 0; r < rows; r++) {
            low[r] = OP(add_epi32)(low[r], OP(madd_epi16)(short_low[r], OP(set1_epi16)(1)));
            high[r] = OP(add_epi32)(high[r], OP(madd_epi16)(short_high[r], OP(set1_epi16)(1)));
        }
    }
#endif
    UNROLL for (int r = 0; r < rows; r++) {
        out[r][0] = OP(cvtepi32_ps)(low[r]);
        out[r][1] = OP(cvtepi32_ps)(high[r]);
    }
}
#else
#define TILE_ROWS 4

INLINE void tile_sums(vec out[][2], const int rows, const input_t *x, const Int8Layout *w,
                      int column) {
    const int depth = w->depth;
    for (int r = 0; r < rows; r++, x += depth) {
        const weight_t *panel = w->weights + (size_t)column * depth;
        int32_t sums[PANEL] = {0};
        for (int k = 0; k < depth; k++) {
            UNROLL for (int n = 0; n < PANEL; n++) sums[n] += x[k] * panel[n * depth + k];
        }
        for (int n = 0; n < PANEL; n++) out[r][n / LANES].f[n % LANES] = (float)sums[n];
    }
}
#endif

/* Computes `rows` rows of one panel and stores those that exist. */
INLINE void tile(const int rows, const input_t *x, const float *x_scales, const Int8Layout *w,
                 const Product *p, int row, int column, int columns) {
    vec sums[TILE_ROWS][2];
    tile_sums(sums, rows, x, w, column);
    float *y = p->y + row * p->y_stride + column;
    const float *base = p->bias ? p->bias + column : y;
    const ptrdiff_t y_stride = p->y_stride, base_stride = p->bias ? 0 : y_stride;
#define FINISH(m)                                                                              \
    {                                                                                          \
        const vec scales = vmul(vload(w->scales + column + at, LANES), vset(x_scales[r]));     \
        const vec start = vload(base + r * base_stride + at, m);                               \
        vstore(y + r * y_stride + at, vfma(sums[r][at / LANES], scales, start), m);            \
    }
    /* Without a branch for each vector, the sums of a whole tile stay in their registers. */
    if (columns >= PANEL && row + rows <= p->rows) {
        UNROLL for (int r = 0; r < rows; r++)
            UNROLL for (int at = 0; at < PANEL; at += LANES) FINISH(LANES)
        return;
    }
    UNROLL for (int r = 0; r < rows; r++)
        UNROLL for (int at = 0; at < PANEL; at += LANES)
            if (at < columns && row + r < p->rows) FINISH(smaller(columns - at, LANES))
}

static int int8_product(const Packed *packed, const Product *product) {
    const Int8Layout w = int8_layout(packed);
    const Product p = *product;
    float scales[BLOCK_ROWS];
    input_t *block = calloc(smaller(round_up(p.rows, 4), BLOCK_ROWS), w.depth * sizeof(input_t));
    if (!block) return -1;
    for (int first = 0; first < p.rows; first += BLOCK_ROWS) {
        const int rows = smaller(BLOCK_ROWS, p.rows - first);
        for (int r = 0; r < rows; r++)
            scales[r] = quantise(block + r * w.depth, p.x + (first + r) * p.x_stride, packed->inputs);
        for (int column = 0; column < packed->outputs; column += PANEL) {
#define TILES(size)                                                                       \
    for (; size <= TILE_ROWS && r + size - 4 < rows; r += size)                            \
    tile(smaller(size, TILE_ROWS), block + r * w.depth, scales + r, &w, &p, first + r, column, \
         packed->outputs - column)
            int r = 0;
            TILES(12);
            TILES(8);
            TILES(4);
        }
    }
    free(block);
    return 0;
}
