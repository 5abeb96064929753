/* The float kernels, written once in the language of simd.h. kernels.h describes each. */

static float dot(const float *a, const float *b, int n) {
    vec sum = vset(0);
    EACH(n, sum = vfma(LOAD(a), LOAD(b), sum));
    return vsum(sum);
}

INLINE void some_dots(const int count, const float *a, const float *rows, ptrdiff_t stride, int n,
                      float *out, ptrdiff_t out_stride) {
    vec sums[4] = {vset(0), vset(0), vset(0), vset(0)};
    EACH(n, UNROLL for (int r = 0; r < count; r++)
                sums[r] = vfma(LOAD(a), LOAD(rows + r * stride), sums[r]));
    UNROLL for (int r = 0; r < count; r++) out[r * out_stride] = vsum(sums[r]);
}

/* The dot product of `a` with each of some rows. Four sums at a time do not wait for each other. */
INLINE void dots(const float *a, const float *rows, ptrdiff_t stride, int count, int n, float *out,
                 ptrdiff_t out_stride) {
    int r = 0;
    for (; r + 4 <= count; r += 4)
        some_dots(4, a, rows + r * stride, stride, n, out + r * out_stride, out_stride);
    for (; r < count; r++)
        some_dots(1, a, rows + r * stride, stride, n, out + r * out_stride, out_stride);
}

static void add_scaled(float *y, const float *x, float scale, int n) {
    EACH(n, STORE(y, vfma(LOAD(x), vset(scale), LOAD(y))));
}

static void add_scaled_int8(float *restrict y, const int8_t *restrict x, float scale, int n) {
    for (int i = 0; i < n; i++) y[i] += scale * x[i];
}

static void tanh_forward(float *x, int n) { EACH(n, STORE(x, vtanh(LOAD(x)))); }
static void sigmoid(float *x, int n) { EACH(n, STORE(x, vsigmoid(LOAD(x)))); }

INLINE vec tanh_slope(vec y) { return vsub(vset(1), vmul(y, y)); }
INLINE vec sigmoid_slope(vec y) { return vsub(y, vmul(y, y)); }

static void tanh_backward(float *gradient, const float *y, int n) {
    EACH(n, STORE(gradient, vmul(LOAD(gradient), tanh_slope(LOAD(y)))));
}

INLINE float largest(const float *x, int n) {
    vec top = vset(x[0]);
    EACH(n, top = vmax(vfirst(LOAD(x), m, top), top));
    return vlargest(top);
}

static float softmax(float *x, int n) {
    float top = largest(x, n), normaliser;
    vec sum = vset(0);
    EACH(n, vec e = vfirst(vexp(vsub(LOAD(x), vset(top))), m, vset(0));
         sum = vadd(sum, e);
         STORE(x, e));
    sum = vset(vsum(sum));
    vec scale = vdiv(vset(1), sum);
    EACH(n, STORE(x, vmul(LOAD(x), scale)));
    vstore(&normaliser, vlog(sum), 1);
    return top + normaliser;
}

static int argmax(const float *x, int n) {
    float top = largest(x, n);
    EACH(n, const int lane = vfind(LOAD(x), top); if (lane < m) return i + lane);
    return 0; /* there is a NaN */
}

static void dropout(float *x, int n, float rate, uint32_t seed) {
    const int32_t threshold = (int32_t)(rate * 16777216.0f);
    const float scale = 1 / (1 - rate);
    for (int i = 0; i < n; i++) {
        uint32_t bits = ((uint32_t)i + seed) * 0x9E3779B1u;
        bits = (bits ^ (bits >> 15)) * 0x85EBCA77u;
        bits = (bits ^ (bits >> 13)) * 0xC2B2AE3Du;
        x[i] *= (int32_t)(bits >> 8) >= threshold ? scale : 0.0f;
    }
}

static void adam(float *w, float *mean, float *square, const float *gradient, int n,
                 const AdamStep *step) {
    const AdamStep s = *step;
    /* The offset keeps both moments of an unused weight from decaying into denormals. */
    EACH(n, vec g = vfma(LOAD(gradient), vset(s.gradient_scale), vset(1e-16f));
         vec first = vfma(vsub(LOAD(mean), g), vset(s.beta1), g);
         vec g2 = vmul(g, g);
         vec second = vfma(vsub(LOAD(square), g2), vset(s.beta2), g2);
         vec change = vdiv(first, vadd(vsqrt(second), vset(s.epsilon)));
         STORE(mean, first);
         STORE(square, second);
         STORE(w, vfma(change, vset(-s.rate), vmul(LOAD(w), vset(s.keep)))));
}

/* An LSTM whose input gate is one minus its forget gate: three gates' cost instead of four. */
static void lstm_step(float *gates, const float *input_gates, float *cell, float *hidden, int n) {
    EACH(2 * n, STORE(gates, vsigmoid(vadd(LOAD(gates), LOAD(input_gates)))));
    EACH(n, vec candidate = vtanh(vadd(LOAD(gates + 2 * n), LOAD(input_gates + 2 * n)));
         STORE(gates + 2 * n, candidate);
         STORE(cell, vfma(LOAD(gates), vsub(LOAD(cell), candidate), candidate)));
    EACH(n, STORE(hidden, vmul(LOAD(gates + n), vtanh(LOAD(cell)))));
}

static void lstm_step_backward(float *gates, const float *cell, const float *previous_cell,
                               const float *d_hidden, float *d_cell, int n) {
    EACH(n, vec forget = LOAD(gates), output = LOAD(gates + n), candidate = LOAD(gates + 2 * n);
         vec squashed = vtanh(LOAD(cell)), d_h = LOAD(d_hidden);
         vec d_c = vfma(vmul(d_h, output), tanh_slope(squashed), LOAD(d_cell));
         vec d_previous = vmul(d_c, forget);
         STORE(gates, vmul(vmul(d_c, vsub(LOAD(previous_cell), candidate)), sigmoid_slope(forget)));
         STORE(gates + n, vmul(vmul(d_h, squashed), sigmoid_slope(output)));
         STORE(gates + 2 * n, vmul(vsub(d_c, d_previous), tanh_slope(candidate)));
         STORE(d_cell, d_previous));
}

/* Billingsley and Curran (2012), equation 6, with the four products already taken. */
#define PARENT vtanh(vadd(vadd(LOAD(left), LOAD(right)), vadd(LOAD(before), LOAD(after))))
#define PARTS const float *left = parts[0], *right = parts[1], *before = parts[2], *after = parts[3]

static void compose(const void *const parts[4], float *parent, int n) {
    PARTS;
    EACH(n, STORE(parent, PARENT));
}

static void compose_scores(const void *const *parts, int count, const float *weights, int n,
                           float *scores) {
    for (int split = 0; split < count; split++, parts += 4) {
        PARTS;
        vec sum = vset(0);
        EACH(n, sum = vfma(PARENT, LOAD(weights), sum));
        scores[split] = vsum(sum);
    }
}

static float softplus_gain(const float *x, const float *shift, int n) {
    vec sum = vset(0), zero = vset(0), one = vset(1);
    EACH(n, vec off = LOAD(x), on = vadd(off, LOAD(shift));
         vec ratio = vdiv(vadd(one, vexp(vsub(zero, vabs(on)))),
                          vadd(one, vexp(vsub(zero, vabs(off)))));
         sum = vadd(sum, vadd(vsub(vmax(on, zero), vmax(off, zero)), vlog(ratio))));
    return vsum(sum);
}

static void span_scores(const float *keys, int size, float *scores, int n) {
    memset(scores, 0, (size_t)n * n * sizeof(float));
    for (int start = 0; start + 2 <= n; start++)
        dots(keys + 2 * size * start, keys + 2 * size * (start + 2) + size, 2 * size, n - start - 1,
             size, scores + n + start, n);
}

/* The spans of one width lie side by side, so each lane works on a different start. Partial vectors
   are slow, so children are read and written `lanes` at a time, and the spare lanes add zeros. */
#define LEFT(chart) ((chart) + (split - 1) * n + i)
#define RIGHT(chart) ((chart) + (width - split - 1) * n + split + i)
#define CHILDREN vadd(vload(LEFT(inside), lanes), vload(RIGHT(inside), lanes))
#define SPLITS for (int split = 1; split < width; split++)
#define ADD(p, x) vstore(p, vadd(vload(p, lanes), x), lanes)

INLINE void fill_charts(const int has_room, const float *scores, float *inside, float *marginals,
                        int n) {
    for (int width = 2; width <= n; width++) {
        const int row = (width - 1) * n;
        EACH(n - width + 1, const int lanes = has_room ? LANES : m;
             vec top = vset(-1e30f), sum = vset(0);
             SPLITS top = vmax(CHILDREN, top);
             SPLITS sum = vadd(sum, vexp(vsub(CHILDREN, top)));
             STORE(inside + row, vadd(vadd(top, vlog(sum)), LOAD(scores + row))));
    }
    for (int width = n; width > 1; width--) {
        const int row = (width - 1) * n;
        EACH(n - width + 1, const int lanes = has_room ? LANES : m;
             vec mass = LOAD(marginals + row);
             if (vlargest(mass) > 1e-7f) {
                 vec total = vsub(LOAD(inside + row), LOAD(scores + row));
                 mass = vfirst(vmax(mass, vset(1e-12f)), m, vset(0));
                 SPLITS {
                     vec share = vmul(mass, vexp(vmin(vsub(CHILDREN, total), vset(0))));
                     ADD(LEFT(marginals), share);
                     ADD(RIGHT(marginals), share);
                 }
             });
    }
}

static float inside_outside(const float *scores, float *inside, float *marginals, int n) {
    memset(inside, 0, (size_t)n * n * sizeof(float));
    memset(marginals, 0, (size_t)n * n * sizeof(float));
    marginals[(n - 1) * n] = 1;
    /* A child is never in the last row, so that is room for a whole vector. */
    if (n >= LANES) fill_charts(1, scores, inside, marginals, n);
    else fill_charts(0, scores, inside, marginals, n);
    return inside[(n - 1) * n];
}

/* The best sum of two children. Two running maxima do not wait for each other. */
INLINE vec best_children(const int lanes, const float *inside, int width, int i, int n) {
    vec odd = vset(-1e30f), even = odd;
    int split = width - 1;
    for (; split > 1; split--) {
        odd = vmax(CHILDREN, odd);
        split--;
        even = vmax(CHILDREN, even);
    }
    return vmax(split ? vmax(CHILDREN, odd) : odd, even);
}

static void viterbi(const float *scores, float *inside, int n) {
    memset(inside, 0, (size_t)n * n * sizeof(float));
    for (int width = 2; width <= n; width++) {
        const int row = (width - 1) * n;
        EACH(n - width + 1, const vec best = n >= LANES ? best_children(LANES, inside, width, i, n)
                                                        : best_children(m, inside, width, i, n);
             STORE(inside + row, vadd(best, LOAD(scores + row))));
    }
}
