/* The inputs, outputs and scratch memory of kernels, in the forms that several families need. */
#include "ops/family.h"

int64_t *oc_numbers(oc_arena *arena, int64_t count, const oc_dim *dims) {
    int64_t *numbers = OC_NEW_ARRAY(arena, int64_t, count);
    for (int64_t i = 0; i < count; i++)
        oc_dim_is_number(dims[i], &numbers[i]);
    return numbers;
}

static bool make_outputs(oc_call *call, size_t count, oc_tensor **outputs,
                         oc_tensor *make(oc_call *call, size_t index)) {
    for (size_t i = 0; i < count; i++) {
        outputs[i] = oc_has_output(call, i) ? make(call, i) : NULL;
        if (oc_has_output(call, i) && !outputs[i])
            return false;
    }
    return true;
}

bool oc_make_outputs(oc_call *call, size_t count, oc_tensor **outputs) {
    return make_outputs(call, count, outputs, oc_output);
}

bool oc_make_outputs_unfilled(oc_call *call, size_t count, oc_tensor **outputs) {
    return make_outputs(call, count, outputs, oc_output_unfilled);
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

bool oc_call_share_out(oc_call *call, oc_job job, int64_t doubles) {
    job.room = oc_call_scratch(call, doubles, sizeof(double));
    if (!job.room)
        return false;
    job.room_bytes = (size_t)doubles * sizeof(double);
    oc_share_out(&job);
    return true;
}

bool oc_read_doubles(oc_call *call, size_t index, const double **elements) {
    *elements = oc_has_input(call, index) ? oc_input_as(call, index, OC_DOUBLE) : NULL;
    return *elements || !oc_has_input(call, index);
}

const void *oc_input_broadcast(oc_call *call, size_t index, oc_dtype dtype, int64_t rank,
                               const int64_t *dims) {
    const oc_tensor *input = oc_input(call, index);
    size_t size = oc_dtype_size(dtype);
    int64_t count = 0;
    if (!oc_element_count(rank, dims, &count, call->error))
        return NULL;
    if (!input || count == 0)
        return oc_call_scratch(call, count, size);
    const void *elements = oc_input_as(call, index, dtype);
    if (!elements || input->count == count)
        return elements;
    void *spread = oc_call_scratch(call, count, size);
    if (spread)
        oc_copy_broadcast(call->arena, size, rank, dims, spread, input->rank, input->dims,
                          elements);
    return spread;
}
