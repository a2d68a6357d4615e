/* Pieces that the shape rules of several families share. */
#include "ops/math/rules.h"

bool oc_call_dtype(oc_call *call, const char *name, oc_dtype fallback, oc_dtype *dtype) {
    int64_t code = oc_call_int(call, name, 0);
    if (code < 0 || code >= OC_DTYPE_COUNT)
        return oc_call_fail(call, "'%s' is %" PRId64 ", which is not an element type", name, code);
    *dtype = code ? (oc_dtype)code : fallback;
    return true;
}

bool oc_set_checked_dtype(oc_call *call, oc_dtype dtype) {
    const oc_schema *newest = call->node->schema;
    while (newest->next_version)
        newest++;
    const oc_type *type = oc_type_new_tensor(call->arena, dtype, 0, NULL);
    if (!oc_type_set_allows(oc_schema_output(newest, 0)->allowed, type))
        return oc_call_fail(call, "the result cannot be of type %s", oc_dtype_name(dtype));
    oc_set_output_dtype(call, 0, dtype);
    return true;
}

bool oc_infer_shape_if_ranked(oc_call *call) {
    return oc_input_rank(call, 0) == OC_UNKNOWN_RANK || oc_infer_same_shape(call);
}

void oc_set_reduced_shape(oc_call *call, const bool *is_reduced) {
    bool keeps = oc_call_int(call, "keepdims", 1) != 0;
    oc_dim *dims = OC_NEW_ARRAY(call->arena, oc_dim, oc_input_rank(call, 0));
    int64_t rank = 0;
    for (int64_t i = 0; i < oc_input_rank(call, 0); i++)
        if (keeps || !is_reduced[i])
            dims[rank++] = is_reduced[i] ? oc_dim_of(1) : oc_input_dims(call, 0)[i];
    oc_set_output_shape(call, 0, rank, dims);
}

oc_dim oc_scalar_dim(oc_call *call, size_t index) {
    oc_list list = oc_call_list(call, index, NULL);
    return list.count == 1 ? list.items[0] : oc_dim_unknown();
}

bool oc_expect_at_least(oc_call *call, const char *what, oc_dim value, int64_t lowest) {
    return !oc_dim_less(value, oc_dim_of(lowest)) ||
           oc_call_fail(call, "%s is %s, and must be at least %" PRId64, what,
                        oc_dim_describe(call->arena, value), lowest);
}
