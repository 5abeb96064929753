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

/* The weighted sum of the values, for some vectors of their columns. Each has m lanes. */
INLINE void mix(const int vectors, const int m, const float *values, const float *weights, int count,
                float *out, int n) {
    vec sums[8];
    UNROLL for (int v = 0; v < vectors; v++) sums[v] = vset(0);
    for (int key = 0; key < count; key++)
        UNROLL for (int v = 0; v < vectors; v++)
            sums[v] = vfma(vload(values + key * n + v * LANES, m), vset(weights[key]), sums[v]);
    UNROLL for (int v = 0; v < vectors; v++) vstore(out + v * LANES, sums[v], m);
}

static void attend(const float *query, const float *keys, const float *values, int count,
                   float *weights, float *out, int n) {
    const int vectors = smaller(8, 64 / LANES); /* Most heads have 64 units. */
    dots(query, keys, n, count, n, weights, 1);
    softmax(weights, count);
    int i = 0;
    for (; i + vectors * LANES <= n; i += vectors * LANES)
        mix(vectors, LANES, values + i, weights, count, out + i, n);
    for (; i < n; i += LANES) mix(1, smaller(LANES, n - i), values + i, weights, count, out + i, n);
}
