/* Compiles every kernel for one instruction set. The includer defines TABLE and NAME; AVX and
   LANES, or NEON, or neither; TARGET if it needs instructions that not every such CPU has; and
   whatever else its tiles.h asks for. */
#include "target.h"

#include "fixed.h"
#include "floats.h"
#include "int8.h"
#include "transformer.h"

const Kernels TABLE = {
    .name = NAME,
    .int8_bytes = int8_bytes,
    .int8_pack = int8_pack,
    .int8_product = int8_product,
    .product_to_floats = product_to_floats,
    .product_to_fixed = product_to_fixed,
    .to_bytes = to_bytes,
    .to_fixed = to_fixed,
    .dot = dot,
    .add_scaled = add_scaled,
    .add_scaled_int8 = add_scaled_int8,
    .tanh = tanh_forward,
    .sigmoid = sigmoid,
    .tanh_backward = tanh_backward,
    .softmax = softmax,
    .argmax = argmax,
    .dropout = dropout,
    .adam = adam,
    .fixed_lstm_step = fixed_lstm_step,
    .lstm_step = lstm_step,
    .lstm_step_backward = lstm_step_backward,
    .compose = compose,
    .compose_scores = compose_scores,
    .fixed_compose = fixed_compose,
    .fixed_scores = fixed_scores,
    .softplus_gain = softplus_gain,
    .span_scores = span_scores,
    .inside_outside = inside_outside,
    .viterbi = viterbi,
    .gelu = gelu,
    .add_and_normalize = add_and_normalize,
    .attend = attend,
};

END_TARGET
