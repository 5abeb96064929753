/* Parents in 16-bit fixed point: half the memory of floats, and twice the lanes. Every instruction
   set computes the same integers. */

/* A part counts in these units and stays within PART_LIMIT, so that four sum without overflow. */
#define PART_UNITS 508.0f
#define PART_LIMIT 8191.0f

#if LANES > 4
#define SHORTS FIXED_LANES
typedef __m256i shorts;
typedef __m256i totals;
#define sload(p) _mm256_loadu_si256((const shorts *)(p))
#define sset _mm256_set1_epi16
#define sadd _mm256_add_epi16
#define sabs _mm256_abs_epi16
#define smin _mm256_min_epi16
#define sxor _mm256_xor_si256
#define sleft _mm256_slli_epi16
#define sright _mm256_srli_epi16
#define ssign(x) _mm256_srai_epi16(x, 15)
#define stimes _mm256_mulhi_epu16
#define add_products(sum, a, b) _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
INLINE int32_t total(totals x) {
    __m128i half = _mm_add_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256(x, 1));
    half = _mm_add_epi32(half, _mm_unpackhi_epi64(half, half));
    return _mm_cvtsi128_si32(_mm_add_epi32(half, _mm_srli_epi64(half, 32)));
}
INLINE void sstore(int16_t *p, shorts x) { _mm256_storeu_si256((shorts *)p, x); }
#else
#define SHORTS 1
typedef int16_t shorts;
typedef int32_t totals;
INLINE shorts sload(const int16_t *p) { return *p; }
INLINE shorts sset(int x) { return x; }
INLINE shorts sadd(shorts a, shorts b) { return a + b; }
INLINE shorts sabs(shorts x) { return x < 0 ? -x : x; }
INLINE shorts smin(shorts a, shorts b) { return a < b ? a : b; }
INLINE shorts sxor(shorts a, shorts b) { return a ^ b; }
INLINE shorts sleft(uint16_t x, int bits) { return x << bits; }
INLINE shorts sright(uint16_t x, int bits) { return x >> bits; }
INLINE shorts ssign(shorts x) { return -(x < 0); }
INLINE shorts stimes(uint16_t a, uint16_t b) { return (uint32_t)a * b >> 16; }
INLINE totals add_products(totals sum, shorts a, shorts b) { return sum + a * b; }
INLINE int32_t total(totals x) { return x; }
INLINE void sstore(int16_t *p, shorts x) { *p = x; }
#endif

/* `stimes` multiplies fractions of 65536, and this takes one from 1. */
INLINE shorts srest(shorts x) { return sxor(x, sset(-1)); }

/* It writes whole vectors: `to` has room for n rounded up to FIXED_LANES. */
static void to_fixed(int16_t *to, const float *x, int n) {
#define UNITS(x) vmax(vmin(vmul(x, vset(PART_UNITS)), vset(PART_LIMIT)), vset(-PART_LIMIT))
#if LANES == 16
    EACH(n, _mm256_storeu_si256((shorts *)(to + i),
                                OP(cvtepi32_epi16)(OP(cvtps_epi32)(UNITS(LOAD(x))))));
#elif LANES == 8
    EACH(n, ivec whole = OP(cvtps_epi32)(UNITS(LOAD(x)));
         _mm_storeu_si128((__m128i *)(to + i), _mm_packs_epi32(OP(castsi256_si128)(whole),
                                                               OP(extracti128_si256)(whole, 1))));
#else
    EACH(n, vec whole = vto_bits(vround(UNITS(LOAD(x))));
         for (int l = 0; l < LANES; l++) to[i + l] = (int16_t)whole.i[l]);
#endif
}

/* A tanh is one long chain of dependent steps, so each step is taken on several vectors at once. */
#define AT_ONCE 4
#define ALL UNROLL for (int j = 0; j < count; j++)

/* `count` vectors of a parent, from position i. The tanh is within 0.005:
   1 - (u (1 - 2 (t u)^2))^4, where t = |x| / 4.03 and u = 1 - t. */
INLINE void fixed_parent(shorts *x, const int count, const void *const parts[4], int i) {
#define PART(part) sload((const int16_t *)parts[part] + i + j * SHORTS)
    shorts y[AT_ONCE], u[AT_ONCE];
    ALL x[j] = sadd(sadd(PART(0), PART(1)), sadd(PART(2), PART(3)));
    ALL y[j] = sleft(smin(sabs(x[j]), sset(2047)), 5), u[j] = srest(y[j]);
    ALL y[j] = stimes(y[j], u[j]);
    ALL y[j] = stimes(y[j], sadd(y[j], y[j]));
    ALL y[j] = stimes(u[j], srest(y[j]));
    ALL y[j] = stimes(y[j], y[j]);
    ALL y[j] = stimes(y[j], y[j]);
    ALL x[j] = sxor(sright(srest(y[j]), 4), ssign(x[j]));
}

/* Runs the body on each vector x[j] of a parent, which starts at position `at`. */
#define PARENT_RUN(size, body)                                 \
    for (; i + (size - 1) * SHORTS < n; i += size * SHORTS) {  \
        const int count = size;                                \
        shorts x[AT_ONCE];                                     \
        fixed_parent(x, count, parts, i);                      \
        ALL {                                                  \
            const int at = i + j * SHORTS;                     \
            body;                                              \
        }                                                      \
    }
#if LANES > 4
#define OVER_PARENT(body) int i = 0; PARENT_RUN(4, body) PARENT_RUN(3, body) PARENT_RUN(1, body)
#else
#define OVER_PARENT(body) int i = 0; PARENT_RUN(1, body)
#endif

static void fixed_compose(const void *const parts[4], float *parent, int n) {
    int16_t whole[WIDEST_PARENT];
    OVER_PARENT(sstore(whole + at, x[j]))
    for (i = 0; i < n; i++) parent[i] = whole[i] * (1.0f / PARENT_UNITS);
}

static void fixed_scores(const void *const *parts, int splits, const int16_t *weights, float scale,
                         int n, float *scores) {
    for (int split = 0; split < splits; split++, parts += 4) {
        totals sum = sset(0);
        OVER_PARENT(sum = add_products(sum, x[j], sload(weights + at)))
        scores[split] = total(sum) * scale;
    }
}
