/* XnorPopcountMatMul: a product of bits that counts where they agree. */
#include "ops/nn/matmul.h"

static bool infer_xnor(oc_call *call) {
    return oc_infer_matmul(call, 1);
}

/* 0 and 1 become -1 and +1, whose product is +1 where they agree. */
static const double *as_bipolar(oc_call *call, size_t index) {
    const oc_tensor *bits = oc_input(call, index);
    double *values = oc_call_scratch(call, bits->count + 1, sizeof *values);
    if (values)
        oc_tensor_read(bits, 0, bits->count, OC_DOUBLE, values);
    for (int64_t i = 0; values && i < bits->count; i++)
        values[i] = 2 * values[i] - 1;
    return values;
}

static bool run_xnor(oc_call *call) {
    oc_tensor *y = oc_output(call, 0);
    if (!y || y->count == 0)
        return y != NULL;
    const double *a = as_bipolar(call, 0);
    const double *b = a ? as_bipolar(call, 1) : NULL;
    double *sums = b ? oc_call_scratch(call, y->count, sizeof *sums) : NULL;
    if (!sums)
        return false;
    oc_matmul(call, 1, OC_DOUBLE, a, b, sums);
    int64_t depth = oc_input(call, 0)->dims[oc_input_rank(call, 0) - 1];
    for (int64_t i = 0; i < y->count; i++)
        sums[i] = (sums[i] + (double)depth) / 2;
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, sums);
    return true;
}

const oc_operator oc_xnor_ops[] = {
    OC_OP("XnorPopcountMatMul", OC_LAYER, infer_xnor, run_xnor, 0, .weights = 1,
          .work = oc_work_of_product, .range = oc_derive_popcount, .datatype = oc_typing_popcount),
    {0},
};
