/* The operators of qonnx that need neither a shape rule nor a kernel of their own. */
#include "ops/movement/movement.h"
#include "ops/nn/products.h"

/* A product of bits that counts where they agree. */
static const char xnor_body[] =
    "(left, right) => (y) {\n"
    "    a = wide(left)  b = wide(right)\n"
    "    y = CastLike(Add(MatMul(a, b), MatMul(Sub(1, a), Sub(1, b))), left)\n"
    "}";

const oc_operator oc_borrowing_ops[] = {
    OC_OP("DebugMarker", OC_MOVEMENT, oc_infer_same_shape, oc_run_as_view, 0,
          .range = oc_derive_copy, .datatype = oc_typing_kept, .map_axes = oc_map_first_operand),
    OC_OP("XnorPopcountMatMul", OC_LAYER, oc_infer_matmul, oc_run_body, 0, .weights = 1,
          .multiply_adds = oc_terms_of_product, .work = oc_work_of_product,
          .range = oc_derive_popcount, .datatype = oc_typing_popcount, .body = xnor_body,
          .map_axes = oc_map_matmul),
    {0},
};
