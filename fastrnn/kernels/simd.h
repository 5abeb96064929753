/* One small vector language, which x86/, arm/ and portable/ each define in their vectors.h.

   A `vec` holds LANES floats.

   vload, vstore   touch only the first m lanes; the others load as zeros
   vfirst          the first m lanes of x, and `rest` in the others
   vfind           the first lane that holds a value, or LANES
   vmin, vmax      give their second argument if either is a NaN
   vfrom_bits      a float's bits as a number, and vto_bits is its inverse: for exp and log

   A `shorts` holds SHORTS 16-bit integers. Every instruction set computes the same integers.

   sadd, ssub      wrap around
   sadd_within     saturates
   smin, sright    take their lanes as unsigned
   shalve          shifts a signed lane right
   stimes          a * b >> 16, unsigned: multiplies fractions of 65536
   sscale          (a * b + 16384) >> 15, signed: multiplies by a fraction of 32768
   store_bytes     saturates to a signed byte, and adds BYTE_ZERO
   store_shorts    rounds two vectors of floats, and saturates them */

#ifdef _MSC_VER
#define INLINE static __forceinline
#define UNROLL
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 16")
#endif

#if defined(AVX)
#include "x86/vectors.h"
#elif defined(NEON)
#include "arm/vectors.h"
#else
#include "portable/vectors.h"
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
    return vmul(y, vto_bits(vfma(power, vset(8388608.0f), vset(127 * 8388608.0f))));
}

/* log of a positive x: its power of two, then the artanh series of what remains. */
INLINE vec vlog(vec x) {
    vec power = vround(vfma(vfrom_bits(x), vset(1.0f / 8388608), vset(-127)));
    vec rest = vsubtract_bits(x, vto_bits(vmul(power, vset(8388608.0f))));
    vec z = vdiv(vsub(rest, vset(1)), vadd(rest, vset(1))), s = vmul(z, z);
    vec series = vfma(vfma(vfma(s, vset(2.0f / 7), vset(0.4f)), s, vset(2.0f / 3)), s, vset(2));
    return vfma(power, vset(0.69314718f), vmul(z, series));
}
