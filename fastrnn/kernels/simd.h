/* One small vector language over AVX-512, AVX2 and plain C. The includer defines LANES. */

#ifdef _MSC_VER
#define INLINE static __forceinline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

#if LANES == 16
#define OP(name) _mm512_##name
typedef __m512 vec;
typedef __m512i ivec;
#define as_ints _mm512_castps_si512
#define as_floats _mm512_castsi512_ps
#define iload(p) _mm512_loadu_si512(p)
#define FIRST(m) ((__mmask16)((1u << (m)) - 1))
INLINE vec vload(const float *p, int m) {
    return m == LANES ? OP(loadu_ps)(p) : OP(maskz_loadu_ps)(FIRST(m), p);
}
INLINE void vstore(float *p, vec x, int m) {
    if (m == LANES) OP(storeu_ps)(p, x);
    else OP(mask_storeu_ps)(p, FIRST(m), x);
}
/* The first m lanes of x, and `rest` in the others. */
INLINE vec vfirst(vec x, int m, vec rest) {
    return m == LANES ? x : OP(mask_mov_ps)(rest, FIRST(m), x);
}
#define equal_lanes(a, b) OP(cmp_ps_mask)(a, b, _CMP_EQ_OQ)
#define vsum OP(reduce_add_ps)
#define vlargest OP(reduce_max_ps)

#elif LANES == 8
#define OP(name) _mm256_##name
typedef __m256 vec;
typedef __m256i ivec;
#define as_ints _mm256_castps_si256
#define as_floats _mm256_castsi256_ps
#define iload(p) _mm256_loadu_si256((const ivec *)(p))
#define FIRST(m) OP(cmpgt_epi32)(OP(set1_epi32)(m), OP(setr_epi32)(0, 1, 2, 3, 4, 5, 6, 7))
INLINE vec vload(const float *p, int m) {
    return m == LANES ? OP(loadu_ps)(p) : OP(maskload_ps)(p, FIRST(m));
}
INLINE void vstore(float *p, vec x, int m) {
    if (m == LANES) OP(storeu_ps)(p, x);
    else OP(maskstore_ps)(p, FIRST(m), x);
}
INLINE vec vfirst(vec x, int m, vec rest) {
    return m == LANES ? x : OP(blendv_ps)(rest, x, as_floats(FIRST(m)));
}
#define equal_lanes(a, b) OP(movemask_ps)(OP(cmp_ps)(a, b, _CMP_EQ_OQ))
#define REDUCTION(name, op)                                                      \
    INLINE float name(vec x) {                                                   \
        __m128 half = op(_mm256_castps256_ps128(x), _mm256_extractf128_ps(x, 1)); \
        half = op(half, _mm_movehl_ps(half, half));                              \
        return _mm_cvtss_f32(op(half, _mm_movehdup_ps(half)));                   \
    }
REDUCTION(vsum, _mm_add_ps)
REDUCTION(vlargest, _mm_max_ps)
#endif

#if LANES > 4
#define vset OP(set1_ps)
#define vadd OP(add_ps)
#define vsub OP(sub_ps)
#define vmul OP(mul_ps)
#define vdiv OP(div_ps)
#define vfma OP(fmadd_ps)
#define vmin OP(min_ps)
#define vmax OP(max_ps)
#define vsqrt OP(sqrt_ps)
#define vabs(x) OP(andnot_ps)(vset(-0.0f), x)
/* A float's bits as a number, and back: the exponent arithmetic of exp and log. */
#define vfrom_bits(x) OP(cvtepi32_ps)(as_ints(x))
#define vto_bits(x) as_floats(OP(cvtps_epi32)(x))
#define vsubtract_bits(a, b) as_floats(OP(sub_epi32)(as_ints(a), as_ints(b)))
/* The first lane that holds this value, or LANES. */
INLINE int vfind(vec x, float value) {
    const unsigned long lanes = equal_lanes(x, vset(value)) | 1u << LANES;
#ifdef _MSC_VER
    unsigned long first;
    _BitScanForward(&first, lanes);
    return (int)first;
#else
    return __builtin_ctzl(lanes);
#endif
}

#else /* Plain C, in a shape that compilers turn into SSE2 or NEON. */
typedef union {
    float f[LANES];
    int32_t i[LANES];
    uint32_t u[LANES];
} vec;
#define LANEWISE(signature, statement)                \
    INLINE vec signature {                            \
        vec y;                                        \
        for (int l = 0; l < LANES; l++) statement;    \
        return y;                                     \
    }
LANEWISE(vset(float a), y.f[l] = a)
LANEWISE(vload(const float *p, int m), y.f[l] = l < m ? p[l] : 0)
LANEWISE(vfirst(vec a, int m, vec rest), y.f[l] = l < m ? a.f[l] : rest.f[l])
LANEWISE(vadd(vec a, vec b), y.f[l] = a.f[l] + b.f[l])
LANEWISE(vsub(vec a, vec b), y.f[l] = a.f[l] - b.f[l])
LANEWISE(vmul(vec a, vec b), y.f[l] = a.f[l] * b.f[l])
LANEWISE(vdiv(vec a, vec b), y.f[l] = a.f[l] / b.f[l])
LANEWISE(vfma(vec a, vec b, vec c), y.f[l] = a.f[l] * b.f[l] + c.f[l])
LANEWISE(vmin(vec a, vec b), y.f[l] = a.f[l] < b.f[l] ? a.f[l] : b.f[l])
LANEWISE(vmax(vec a, vec b), y.f[l] = a.f[l] > b.f[l] ? a.f[l] : b.f[l])
LANEWISE(vsqrt(vec a), y.f[l] = sqrtf(a.f[l]))
LANEWISE(vabs(vec a), y.f[l] = fabsf(a.f[l]))
LANEWISE(vfrom_bits(vec a), y.f[l] = (float)a.i[l])
LANEWISE(vto_bits(vec a), y.i[l] = (int32_t)a.f[l])
LANEWISE(vsubtract_bits(vec a, vec b), y.u[l] = a.u[l] - b.u[l])
INLINE void vstore(float *p, vec x, int m) {
    for (int l = 0; l < m; l++) p[l] = x.f[l];
}
INLINE int vfind(vec x, float value) {
    int l = 0;
    while (l < LANES && x.f[l] != value) l++;
    return l;
}
INLINE float vsum(vec x) { return (x.f[0] + x.f[2]) + (x.f[1] + x.f[3]); }
INLINE float vlargest(vec x) {
    float largest = x.f[0];
    for (int l = 1; l < LANES; l++) largest = x.f[l] > largest ? x.f[l] : largest;
    return largest;
}
#endif

/* Runs the body over n floats. In it, LOAD and STORE touch the m lanes from position i. */
#define EACH(n, ...)                                                   \
    do {                                                               \
        int i = 0;                                                     \
        for (; i + LANES <= (n); i += LANES) {                         \
            const int m = LANES;                                       \
            __VA_ARGS__;                                               \
        }                                                              \
        if (i < (n)) {                                                 \
            const int m = ((n) - i) & (LANES - 1);                     \
            __VA_ARGS__;                                               \
        }                                                              \
    } while (0)
#define LOAD(p) vload((p) + i, m)
#define STORE(p, x) vstore((p) + i, x, m)

INLINE int round_up(int n, int unit) { return (n + unit - 1) / unit * unit; }
INLINE int smaller(int a, int b) { return a < b ? a : b; }
/* Adding 1.5 * 2^23 leaves no bits for a fraction. */
INLINE vec vround(vec x) { return vsub(vadd(x, vset(12582912.0f)), vset(12582912.0f)); }

/* A minimax fit of degree 5 over 4 on [-5, 5]. TANH_SCALE times this is within 5e-5 of
   tanh(x / unit), once divided by `unit`. A NaN stays a NaN. */
#define TANH_SCALE 0.05181878f
INLINE vec tanh_ratio(vec x, const float unit) {
    const float u = unit * unit;
    x = vmax(vset(-5 * unit), vmin(vset(5 * unit), x));
    vec s = vmul(x, x);
    vec top = vfma(vadd(s, vset(155.31454f * u)), s, vset(1526.5416f * u * u));
    vec bottom = vfma(vadd(s, vset(34.377357f * u)), s, vset(79.118544f * u * u));
    return vdiv(vmul(x, top), bottom);
}

INLINE vec vtanh(vec x) { return vmul(tanh_ratio(x, 1), vset(TANH_SCALE)); }
INLINE vec vsigmoid(vec x) { return vfma(tanh_ratio(x, 2), vset(TANH_SCALE / 4), vset(0.5f)); }

/* exp of x clamped to [-30, 30], which keeps later products clear of denormals. */
INLINE vec vexp(vec x) {
    x = vmin(vmax(x, vset(-30)), vset(30));
    vec power = vround(vmul(x, vset(1.44269504f)));
    vec r = vfma(power, vset(-0.69314718f), x);
    vec y = vfma(vfma(r, vset(1.0f / 120), vset(1.0f / 24)), r, vset(1.0f / 6));
    y = vfma(vfma(vfma(y, r, vset(0.5f)), r, vset(1)), r, vset(1));
    return vmul(y, vto_bits(vmul(vadd(power, vset(127)), vset(8388608.0f))));
}

/* log of a positive x: its power of two, then the artanh series of what remains. */
INLINE vec vlog(vec x) {
    vec power = vround(vfma(vfrom_bits(x), vset(1.0f / 8388608), vset(-127)));
    vec rest = vsubtract_bits(x, vto_bits(vmul(power, vset(8388608.0f))));
    vec z = vdiv(vsub(rest, vset(1)), vadd(rest, vset(1))), s = vmul(z, z);
    vec series = vfma(vfma(vfma(s, vset(2.0f / 7), vset(0.4f)), s, vset(2.0f / 3)), s, vset(2));
    return vfma(power, vset(0.69314718f), vmul(z, series));
}
