/* What int8.h needs of an instruction set, in plain C. */

#define TILE_ROWS 4
#define TILE_VECTORS 2

INLINE void store_inputs(uint8_t *to, vec x) {
    const ints whole = to_ints(vround(vmin(vmax(x, vset(-127)), vset(127))));
    for (int l = 0; l < LANES; l++) to[l] = (uint8_t)(LANE(whole, l) + BYTE_ZERO);
}

INLINE void store_four(uint8_t *to, const float *x, vec inverse) {
    EACH(4 * LANES, store_inputs(to + i, vmul(LOAD(x), inverse)));
}

INLINE void tile_sums(vec out[][TILE_VECTORS], const int rows, const int vectors,
                      const uint8_t *const *x, const Int8Layout *w, int column, const Ahead ahead) {
    const int depth = w->depth;
    for (int r = 0; r < rows; r++) {
        const uint8_t *row = x[r];
        const weight_t *panel = w->weights + (size_t)column * depth;
        int32_t sums[PANEL] = {0};
        VECTORISE for (int k = 0; k < depth; k++) {
            const int16_t input = row[k];
            UNROLL for (int n = 0; n < PANEL; n++) sums[n] += input * panel[n * depth + k];
        }
        for (int n = 0; n < vectors * LANES; n++)
            LANE(out[r][n / LANES], n % LANES) = (float)(sums[n] + w->offsets[column + n]);
    }
}
