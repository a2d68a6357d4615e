/* The operators that compute on numbers, other than those of neural network layers. */
#include "ops/op.h"

extern const oc_operator oc_activation_ops[];
extern const oc_operator oc_arithmetic_ops[];
extern const oc_operator oc_cast_ops[];
extern const oc_operator oc_cumulative_ops[];
extern const oc_operator oc_determinant_ops[];
extern const oc_operator oc_fourier_ops[];
extern const oc_operator oc_gguf_ops[];
extern const oc_operator oc_logic_ops[];
extern const oc_operator oc_loss_ops[];
extern const oc_operator oc_optimizer_ops[];
extern const oc_operator oc_order_ops[];
extern const oc_operator oc_pack_ops[];
extern const oc_operator oc_quantize_ops[];
extern const oc_operator oc_random_ops[];
extern const oc_operator oc_reduce_ops[];
extern const oc_operator oc_softmax_ops[];
extern const oc_operator oc_unary_ops[];
extern const oc_operator oc_window_ops[];

const oc_operator *const oc_math_families[] = {
    oc_activation_ops,  oc_arithmetic_ops, oc_cast_ops,   oc_cumulative_ops,
    oc_determinant_ops, oc_fourier_ops,    oc_gguf_ops,   oc_logic_ops,
    oc_loss_ops,        oc_optimizer_ops,  oc_order_ops,  oc_pack_ops,
    oc_quantize_ops,    oc_random_ops,     oc_reduce_ops, oc_softmax_ops,
    oc_unary_ops,       oc_window_ops,     NULL,
};
