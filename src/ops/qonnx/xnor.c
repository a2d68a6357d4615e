/* XnorPopcountMatMul: a product of bits that counts where they agree. */
#include "ops/nn/matmul.h"

static bool infer_xnor(oc_call *call) {
    return oc_infer_matmul(call, 1);
}

static const char xnor_body[] =
    "(left, right) => (y) {\n"
    "    a = wide(left)  b = wide(right)\n"
    "    y = CastLike(Add(MatMul(a, b), MatMul(Sub(1, a), Sub(1, b))), left)\n"
    "}";

const oc_operator oc_xnor_ops[] = {
    OC_OP("XnorPopcountMatMul", OC_LAYER, infer_xnor, oc_run_body, 0, .weights = 1,
          .work = oc_work_of_product, .range = oc_derive_popcount, .datatype = oc_typing_popcount,
          .body = xnor_body, .map_axes = oc_map_matmul),
    {0},
};
