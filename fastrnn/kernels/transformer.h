/* The parts of a transformer layer that are not matrix products. kernels.h describes each. */

/* The normal distribution function is the sigmoid of an odd polynomial, to within 1e-4. */
static void gelu(float *x, int n) {
    EACH(n, const vec value = LOAD(x), z = vmax(vset(-6), vmin(vset(6), value)), s = vmul(z, z);
         const vec slope = vfma(vfma(s, vset(-0.000703f), vset(0.07401f)), s, vset(1.59502f));
         STORE(x, vmul(value, vsigmoid(vmul(z, slope)))));
}

static void add_and_normalize(float *x, const float *addend, const float *gain, const float *bias,
                              float epsilon, int n) {
    vec sum = vset(0), squares = vset(0);
    EACH(n, const vec value = vadd(LOAD(x), LOAD(addend)); sum = vadd(sum, value); STORE(x, value));
    const vec mean = vset(vsum(sum) / n);
    EACH(n, const vec centred = vfirst(vsub(LOAD(x), mean), m, vset(0));
         squares = vfma(centred, centred, squares));
    const vec scale = vdiv(vset(1), vsqrt(vset(vsum(squares) / n + epsilon)));
    EACH(n, STORE(x, vfma(vmul(vsub(LOAD(x), mean), scale), LOAD(gain), LOAD(bias))));
}

/* m columns of a b, where a is (rows x depth), b is (depth x n) and rows <= ATTENTION_ROWS. */
INLINE void some_columns(const int m, const float *a, int rows, int depth, const float *b, int n,
                         float *out, size_t out_stride) {
#define OVER_QUERIES UNROLL for (int r = 0; r < ATTENTION_ROWS; r++)
    vec sums[ATTENTION_ROWS];
    OVER_QUERIES sums[r] = vset(0);
    for (int k = 0; k < depth; k++) {
        const vec row = vload(b + k * n, m);
        /* The last row stands in for those that are missing. */
        OVER_QUERIES sums[r] = vfma(vset(a[smaller(r, rows - 1) * depth + k]), row, sums[r]);
    }
    OVER_QUERIES if (r < rows) vstore(out + r * out_stride, sums[r], m);
}

static void attend(const float *qkv, int width, int count, int n, float *room, float *out) {
    /* The rows of `qkv` lie so far apart that they would compete for the same lines of the cache.
       So they are copied, and the keys are transposed on the way. */
    float *queries = room, *keys = queries + count * n, *values = keys + count * n;
    float *weights = values + count * n;
    for (int piece = 0; piece < count; piece++, qkv += 3 * width) {
        for (int part = 0; part < 3; part++) prefetch(qkv + part * width + n, n); /* the next head */
        EACH(n, STORE(queries + piece * n, LOAD(qkv));
             STORE(values + piece * n, LOAD(qkv + 2 * width)));
        for (int k = 0; k < n; k++) keys[k * count + piece] = qkv[width + k];
    }
    for (int first = 0; first < count; first += ATTENTION_ROWS, out += ATTENTION_ROWS * width) {
        const int rows = smaller(ATTENTION_ROWS, count - first);
        const float *own = queries + first * n;
        EACH(count, some_columns(m, own, rows, n, keys + i, count, weights + i, count));
        for (int r = 0; r < rows; r++) softmax(weights + r * count, count);
        EACH(n, some_columns(m, weights, rows, count, values + i, n, out + i, width));
    }
}
