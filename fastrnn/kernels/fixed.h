/* The LSTM and the chart's parents in 16-bit fixed point: half the memory of floats, and twice the
   lanes. kernels.h describes the units. */

static void to_fixed(int16_t *to, const float *x, int n) {
#define PART_AT(i) \
    vmin(vmul(vload(x + smaller(i, n), smaller(n - smaller(i, n), LANES)), vset(PART_UNITS)), top)
    const vec top = vset(INT16_MAX);
    for (int i = 0; i < round_up(n, FIXED_LANES); i += 2 * LANES)
        store_shorts(to + i, PART_AT(i), PART_AT(i + LANES));
}

/* A tanh is one long chain of dependent steps, so each step is taken on several vectors at once. */
#define AT_ONCE 4
#define ALL UNROLL for (int j = 0; j < count; j++)
#define AT(p) ((p) + i + j * SHORTS)

/* Runs `body(count)`, which does `count` vectors from position i, until n numbers are done. */
#define RUNS(count, body) for (; i + (count - 1) * SHORTS < n; i += count * SHORTS) body(count);
#if SHORTS > 1
#define IN_RUNS(body) { int i = 0; RUNS(4, body) RUNS(3, body) RUNS(2, body) RUNS(1, body) }
#else
#define IN_RUNS(body) VECTORISE for (int i = 0; i < n; i++) body(1);
#endif

/* Takes a fraction of 65536 from 1. */
INLINE shorts srest(shorts x) { return sxor(x, sset(-1)); }

/* x = tanh(x / 2^halvings), in units of 2^-bits. It is within 0.005:
   1 - (u (1 - 2 (t u)^2))^4, where t = |x| / 4.03 and u = 1 - t. */
INLINE void fixed_tanh(shorts *x, const int count, const int halvings, const int bits) {
    shorts y[AT_ONCE], u[AT_ONCE];
    ALL y[j] = sleft(smin(sabs(x[j]), sset((2048 << halvings) - 1)), 5 - halvings);
    ALL u[j] = srest(y[j]);
    ALL y[j] = stimes(y[j], u[j]);
    ALL y[j] = stimes(y[j], sadd(y[j], y[j]));
    ALL y[j] = stimes(u[j], srest(y[j]));
    ALL y[j] = stimes(y[j], y[j]);
    ALL y[j] = stimes(y[j], y[j]);
    ALL x[j] = sxor(sright(srest(y[j]), 16 - bits), shalve(x[j], 15));
}

/* x = sigmoid(x), as a fraction of 32768. */
INLINE void fixed_sigmoid(shorts *x, const int count) {
    fixed_tanh(x, count, 1, 14);
    ALL x[j] = sadd(x[j], sset(16384));
}

#define GATE(gate) sadd_within(sload(AT(s->input + gate * n)), sload(AT(s->recurrent + gate * n)))

INLINE void fixed_cells(const int count, const LstmStep *s, int i, int n) {
    shorts forget[AT_ONCE], candidate[AT_ONCE];
    ALL forget[j] = GATE(0);
    fixed_sigmoid(forget, count);
    ALL candidate[j] = GATE(2);
    fixed_tanh(candidate, count, 0, 14);
    ALL sstore(AT(s->cell),
               sadd(candidate[j], sscale(forget[j], ssub(sload(AT(s->cell)), candidate[j]))));
}

/* A cell c lies within 1, where c (0.9972 - 0.3080 c^2 + 0.0728 c^4) is its tanh to 0.0005. */
INLINE void fixed_outputs(const int count, const LstmStep *s, shorts scale, int i, int n) {
    shorts h[AT_ONCE], square[AT_ONCE], y[AT_ONCE];
    ALL h[j] = GATE(1);
    fixed_sigmoid(h, count);
    ALL square[j] = sscale(sload(AT(s->cell)), sload(AT(s->cell)));
    ALL y[j] = sadd(sscale(square[j], sset(9542)), sset(-10093));
    ALL y[j] = sadd(sscale(square[j], y[j]), sset(8169));
    ALL h[j] = sscale(sscale(h[j], sload(AT(s->cell))), y[j]);
    ALL store_bytes(AT(s->hidden), sscale(h[j], sset(LSTM_TO_BYTE)));
    ALL h[j] = sadd(h[j], sload(AT(s->below)));
    ALL sstore(AT(s->sum), h[j]);
    ALL store_bytes(AT(s->sum_bytes), sscale(h[j], scale));
}

static void fixed_lstm_step(const LstmStep *step, int scale, int n) {
    const LstmStep s = *step;
#define CELLS(count) fixed_cells(count, &s, i, n)
#define OUTPUTS(count) fixed_outputs(count, &s, sset(scale), i, n)
    IN_RUNS(CELLS)
    IN_RUNS(OUTPUTS)
}

/* Billingsley and Curran (2012), equation 6, with the four products already taken. */
INLINE void fixed_parent(shorts *x, const int count, const int16_t *const parts[4], int i) {
#define PART(part) sload(AT(parts[part]))
    ALL x[j] = sadd_within(sadd_within(PART(0), PART(1)), sadd_within(PART(2), PART(3)));
    fixed_tanh(x, count, 0, 12);
}

INLINE void store_parent(const int count, const int16_t *const parts[4], uint8_t *parent, int i) {
    shorts x[AT_ONCE];
    fixed_parent(x, count, parts, i);
    ALL store_bytes(AT(parent), sscale(x[j], sset(TANH_TO_BYTE)));
}

static void fixed_compose(const void *const parts[4], uint8_t *parent, int n) {
    const int16_t *const four[4] = {parts[0], parts[1], parts[2], parts[3]};
#define COMPOSE(count) store_parent(count, four, parent, i)
    IN_RUNS(COMPOSE)
}

INLINE totals add_parent(const int count, const int16_t *const parts[4], const int16_t *weights,
                         totals sum, int i) {
    shorts x[AT_ONCE];
    fixed_parent(x, count, parts, i);
    ALL sum = add_products(sum, x[j], sload(AT(weights)));
    return sum;
}

static void fixed_scores(const void *const *parts, int splits, const int16_t *weights, float scale,
                         int n, float *scores) {
    for (int split = 0; split < splits; split++, parts += 4) {
        const int16_t *const four[4] = {parts[0], parts[1], parts[2], parts[3]};
        totals sum = no_totals();
#define SCORE(count) sum = add_parent(count, four, weights, sum, i)
        IN_RUNS(SCORE)
        scores[split] = total(sum) * scale;
    }
}
