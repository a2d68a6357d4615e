#include "ops/onnxruntime/heads.h"

oc_value *oc_step_split_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Transpose <perm = [0, 2, 1, 3]> (\n"
                   "    Reshape(x, [0, 0, %" PRId64 ", %" PRId64 "])) }",
                   heads, size);
}

oc_value *oc_step_join_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Reshape(Transpose <perm = [0, 2, 1, 3]> (x),\n"
                   "                         [0, 0, %" PRId64 "]) }",
                   heads * size);
}

oc_value *oc_step_part(oc_steps *steps, oc_value *x, int64_t first, int64_t count) {
    return x ? oc_step(steps, OC_OF(x),
                       "(x) => (y) { y = Slice(x, [%" PRId64 "], [%" PRId64 "], [-1]) }", first,
                       first + count)
             : NULL;
}

oc_value *oc_step_scores(oc_steps *steps, oc_value *queries, oc_value *keys, int64_t size) {
    float stated = oc_node_float(steps->node, "scale", 0);
    oc_value *scale = oc_scalar(steps->rewriter, "scale", OC_FLOAT,
                                stated != 0 ? stated : 1 / sqrtf((float)size));
    return oc_step(steps, OC_OF(queries, keys, scale),
                   "(q, k, scale) => (y) {\n"
                   "    y = Mul(MatMul(q, Transpose <perm = [0, 1, 3, 2]> (k)), scale)\n"
                   "}");
}
