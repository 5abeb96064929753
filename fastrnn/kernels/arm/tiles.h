/* What int8.h needs of an instruction set, in NEON: with SMMLA, with SDOT, or with neither. */

#define TILE_ROWS 4
#if defined(SMMLA) || defined(SDOT)
#define TILE_VECTORS 4
#else
#define TILE_VECTORS 2
#endif

INLINE void store_inputs(uint8_t *to, vec x) {
    const uint8x8_t bytes = bytes_of(shorts_of(x, x));
    memcpy(to, &bytes, LANES);
}

INLINE void store_four(uint8_t *to, const float *x, vec inverse) {
#define SCALED(j) vmul(vload(x + j * LANES, LANES), inverse)
    store_bytes(to, shorts_of(SCALED(0), SCALED(1)));
    store_bytes(to + SHORTS, shorts_of(SCALED(2), SCALED(3)));
}

/* The weights of vector v of a tile, from input k of a run on. */
#define WEIGHTS(v, k) \
    (panel + (v) / 2 * PANEL * depth + (at + (k)) * PANEL + (v) % 2 * ABREAST * LANES)
#define OVER_ROWS UNROLL for (int r = 0; r < rows; r++)

#ifdef SMMLA
/* One instruction multiplies eight inputs of two rows by two columns. It is usmmla, the form of
   smmla that takes unsigned inputs. A lone row is paired with itself. */
INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors,
                      const uint8_t *const *x, const Int8Layout *w, int column, const Ahead ahead) {
    const ptrdiff_t depth = w->depth;
    const weight_t *panel = w->weights + column * depth;
#define OVER_PAIRS UNROLL for (int r = 0; r < rows; r += 2)
#define OVER_COLUMN_PAIRS UNROLL for (int c = 0; c < 2 * vectors; c++)
    int32x4_t sums[TILE_ROWS / 2][2 * TILE_VECTORS];
    OVER_COLUMN_PAIRS OVER_PAIRS sums[r / 2][c] = vdupq_n_s32(0);
    OVER_RUNS {
        const ptrdiff_t at = start_of(run, ahead);
        uint8x16_t inputs[TILE_ROWS / 2][2];
        OVER_PAIRS {
            const uint64x2_t a = vreinterpretq_u64_u8(vld1q_u8(x[r] + at));
            const uint64x2_t b = vreinterpretq_u64_u8(vld1q_u8(x[smaller(r + 1, rows - 1)] + at));
            inputs[r / 2][0] = vreinterpretq_u8_u64(vzip1q_u64(a, b));
            inputs[r / 2][1] = vreinterpretq_u8_u64(vzip2q_u64(a, b));
        }
        UNROLL for (int half = 0; half < 2; half++) OVER_COLUMN_PAIRS {
            const int8x16_t weights = vld1q_s8(WEIGHTS(c / 2, 8 * half) + c % 2 * 16);
            OVER_PAIRS {
                sums[r / 2][c] = vusmmlaq_s32(sums[r / 2][c], inputs[r / 2][half], weights);
                PIN(sums[r / 2][c]);
            }
        }
    }
    OVER_TILE {
        const int64x2_t a = vreinterpretq_s64_s32(sums[r / 2][2 * v]);
        const int64x2_t b = vreinterpretq_s64_s32(sums[r / 2][2 * v + 1]);
        const int32x4_t row = vreinterpretq_s32_s64(r % 2 ? vzip2q_s64(a, b) : vzip1q_s64(a, b));
        out[r][v] = vcvtq_f32_s32(vaddq_s32(row, vld1q_s32(w->offsets + column + v * LANES)));
    }
}

#else
/* These instructions take signed inputs, so their sums need no offsets. */
INLINE int8x16_t signed_inputs(const uint8_t *x) {
    return vreinterpretq_s8_u8(veorq_u8(vld1q_u8(x), vdupq_n_u8(BYTE_ZERO)));
}

INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors,
                      const uint8_t *const *x, const Int8Layout *w, int column, const Ahead ahead) {
    const ptrdiff_t depth = w->depth;
    const weight_t *panel = w->weights + column * depth;
    int32x4_t sums[TILE_ROWS][TILE_VECTORS];
    OVER_TILE sums[r][v] = vdupq_n_s32(0);
    OVER_RUNS {
        const ptrdiff_t at = start_of(run, ahead);
#ifdef SDOT
        int8x16_t inputs[TILE_ROWS];
        OVER_ROWS inputs[r] = signed_inputs(x[r] + at);
#define ADD_FOUR(lane)                                                           \
    UNROLL for (int v = 0; v < vectors; v++) {                                   \
        const int8x16_t weights = vld1q_s8(WEIGHTS(v, 4 * lane));                \
        OVER_ROWS {                                                              \
            sums[r][v] = vdotq_laneq_s32(sums[r][v], weights, inputs[r], lane); \
            PIN(sums[r][v]);                                                     \
        }                                                                        \
    }
        ADD_FOUR(0) ADD_FOUR(1) ADD_FOUR(2) ADD_FOUR(3)
#else
        OVER_ROWS {
            const int32x4_t inputs = vreinterpretq_s32_s8(signed_inputs(x[r] + at));
            UNROLL for (int v = 0; v < vectors; v++) {
                int16x8_t low = vdupq_n_s16(0), high = low;
                UNROLL for (int k = 0; k < RUN; k += 4) {
                    const int8x16_t four = vreinterpretq_s8_s32(vdupq_n_s32(inputs[k / 4]));
                    const int8x16_t weights = vld1q_s8(WEIGHTS(v, k));
                    const int8x8_t a = vget_low_s8(four), b = vget_low_s8(weights);
                    low = k ? vmlal_s8(low, a, b) : vmull_s8(a, b);
                    high = k ? vmlal_high_s8(high, four, weights) : vmull_high_s8(four, weights);
                }
                /* Neighbouring lanes make up one group of eight products. */
                sums[r][v] = vpadalq_s16(sums[r][v], vpaddq_s16(low, high));
            }
        }
#endif
    }
    OVER_TILE out[r][v] = vcvtq_f32_s32(sums[r][v]);
}
#endif
