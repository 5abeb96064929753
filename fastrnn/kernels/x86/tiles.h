/* What int8.h needs of an instruction set, in AVX-512 and AVX2. DOT4 is defined where one
   instruction sums four int8 products. */

#ifdef DOT4
#define TILE_ROWS 6
#define TILE_VECTORS (LANES / 4)
#else
#define TILE_ROWS (LANES == 16 ? 8 : 4)
#define TILE_VECTORS 2
#endif

INLINE void store_inputs(uint8_t *to, vec x) {
#if LANES == 16
    _mm_storeu_si128((__m128i *)to, OP(cvtepi32_epi8)(OP(cvtps_epi32)(vadd(x, vset(BYTE_ZERO)))));
#else
    ivec whole = OP(cvtps_epi32)(vadd(x, vset(BYTE_ZERO)));
    __m128i halves = _mm_packs_epi32(OP(castsi256_si128)(whole), OP(extracti128_si256)(whole, 1));
    _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(halves, halves));
#endif
}

INLINE void store_four(uint8_t *to, const float *x, vec inverse) {
#define WHOLE(j) OP(cvtps_epi32)(vfma(vload(x + j * LANES, LANES), inverse, vset(BYTE_ZERO)))
    const ivec bytes = OP(packus_epi16)(OP(packs_epi32)(WHOLE(0), WHOLE(1)),
                                        OP(packs_epi32)(WHOLE(2), WHOLE(3)));
#if LANES == 16
    const ivec order = OP(setr_epi32)(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    OP(storeu_si512)(to, OP(permutexvar_epi32)(order, bytes));
#else
    const ivec order = OP(setr_epi32)(0, 4, 1, 5, 2, 6, 3, 7);
    OP(storeu_si256)((ivec *)to, OP(permutevar8x32_epi32)(bytes, order));
#endif
}

INLINE ivec four_inputs(const uint8_t *x) {
    int32_t four;
    memcpy(&four, x, 4);
    return OP(set1_epi32)(four);
}

INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors,
                      const uint8_t *const *x, const Int8Layout *w, int column, const Ahead ahead) {
#define WEIGHTS(k) iload(panel + v / 2 * PANEL * depth + (at + (k)) * PANEL + v % 2 * 4 * LANES)
    const ptrdiff_t depth = w->depth;
    const weight_t *panel = w->weights + column * depth;
    ivec sums[TILE_ROWS][TILE_VECTORS], weights[TILE_VECTORS];
    OVER_TILE sums[r][v] = iload(w->offsets + column + v * LANES);
#ifdef DOT4
    OVER_RUNS {
        const ptrdiff_t at = start_of(run, ahead);
        UNROLL for (int k = 0; k < RUN; k += 4) {
            UNROLL for (int v = 0; v < vectors; v++) weights[v] = WEIGHTS(k);
            OVER_TILE {
                sums[r][v] = DOT4(sums[r][v], four_inputs(x[r] + at + k), weights[v]);
                PIN(sums[r][v]);
            }
        }
    }
#else
    OVER_RUNS {
        const ptrdiff_t at = start_of(run, ahead);
        ivec low[TILE_ROWS], high[TILE_ROWS];
        UNROLL for (int k = 0; k < RUN; k += 4) {
            UNROLL for (int v = 0; v < 2; v++) weights[v] = WEIGHTS(k);
            UNROLL for (int r = 0; r < rows; r++) {
                ivec inputs = four_inputs(x[r] + at + k);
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
