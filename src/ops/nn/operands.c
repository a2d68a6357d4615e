#include "ops/nn/operands.h"

#include "ops/walk.h"

bool oc_expect_shape(oc_call *call, size_t index, int64_t rank, const oc_dim *dims) {
    if (!oc_has_input(call, index))
        return true;
    const oc_type *type = call->inputs[index].type;
    bool fits = type->rank == rank;
    for (int64_t i = 0; fits && i < rank; i++)
        fits = !oc_dim_differs(type->dims[i], dims[i]);
    return fits || oc_call_fail(call, "input %zu has the shape %s, but must have %s", index,
                                oc_shape_describe(call->arena, type->rank, type->dims),
                                oc_shape_describe(call->arena, rank, dims));
}

bool oc_split_evenly(oc_call *call, const char *what, oc_dim size, const char *attr, oc_dim *part) {
    int64_t parts = oc_call_int(call, attr, 0);
    int64_t number = 0;
    if (parts < 1)
        return oc_call_fail(call, "%s must be at least 1", attr);
    if (oc_dim_is_number(size, &number) && number % parts != 0)
        return oc_call_fail(call, "%s is %" PRId64 ", which does not divide the %" PRId64 " %s",
                            attr, parts, number, what);
    *part = oc_dim_floor_div(size, oc_dim_of(parts));
    return true;
}

bool oc_make_outputs(oc_call *call, size_t count, oc_tensor **outputs) {
    for (size_t i = 0; i < count; i++) {
        outputs[i] = oc_has_output(call, i) ? oc_output(call, i) : NULL;
        if (oc_has_output(call, i) && !outputs[i])
            return false;
    }
    return true;
}

bool oc_all_empty(size_t count, oc_tensor *const *outputs) {
    for (size_t i = 0; i < count; i++)
        if (outputs[i] && outputs[i]->count > 0)
            return false;
    return true;
}

void oc_write_doubles(oc_tensor *output, int64_t first, int64_t count, const double *elements) {
    if (output)
        oc_tensor_write(output, first, count, OC_DOUBLE, elements);
}

void *oc_scratch_matrix(oc_call *call, oc_dtype dtype, int64_t rows, int64_t columns) {
    int64_t count = 0;
    if (!oc_element_count(2, (int64_t[]){rows, columns}, &count, call->error))
        return NULL;
    return oc_call_scratch(call, count, oc_dtype_size(dtype));
}

bool oc_new_doubles(oc_call *call, int64_t rows, int64_t columns, double **elements) {
    *elements = oc_scratch_matrix(call, OC_DOUBLE, rows, columns);
    return *elements != NULL;
}

bool oc_read_doubles(oc_call *call, size_t index, const double **elements) {
    *elements = oc_has_input(call, index) ? oc_input_as(call, index, OC_DOUBLE) : NULL;
    return *elements || !oc_has_input(call, index);
}

const double *oc_input_broadcast(oc_call *call, size_t index, int64_t rank, const int64_t *dims) {
    const oc_tensor *input = oc_input(call, index);
    int64_t count = 0;
    if (!oc_element_count(rank, dims, &count, call->error))
        return NULL;
    if (!input || count == 0)
        return oc_call_scratch(call, count, sizeof(double));
    const double *elements = oc_input_as(call, index, OC_DOUBLE);
    if (!elements || input->count == count)
        return elements;
    double *spread = oc_call_scratch(call, count, sizeof(double));
    if (spread)
        oc_copy_strided(call->arena, sizeof(double), rank, dims, spread,
                        oc_strides(call->arena, rank, dims), elements,
                        oc_broadcast_strides(call->arena, input->rank, input->dims, rank));
    return spread;
}
