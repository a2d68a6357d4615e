#include "ops/nn/heads.h"

bool oc_infer_heads(oc_call *call, size_t index, const char *attr, oc_head_shape *shape) {
    if (!oc_expect_rank(call, index, 3, 4))
        return false;
    const oc_dim *dims = oc_input_dims(call, index);
    if (oc_input_rank(call, index) == 4) {
        *shape = (oc_head_shape){dims[0], dims[1], dims[2], dims[3]};
        return true;
    }
    *shape = (oc_head_shape){dims[0], oc_dim_of(oc_call_int(call, attr, 0)), dims[1]};
    return oc_split_evenly(call, "features", dims[2], attr, &shape->size);
}

oc_heads oc_heads_of(const oc_tensor *tensor, int64_t heads) {
    const int64_t *dims = tensor->dims;
    if (tensor->rank == 4)
        return (oc_heads){dims[0], dims[1], dims[2], dims[3]};
    return (oc_heads){dims[0], heads, dims[1], dims[2] / heads, true};
}
