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

static void attend(const float *query, const float *keys, const float *values, ptrdiff_t stride,
                   int count, float *weights, float *out, int n) {
    for (int key = 0; key < count; key++) weights[key] = dot(query, keys + key * stride, n);
    softmax(weights, count);
    EACH(n, vec sum = vset(0);
         for (int key = 0; key < count; key++)
             sum = vfma(LOAD(values + key * stride), vset(weights[key]), sum);
         STORE(out, sum));
}
