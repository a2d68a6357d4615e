/* MultiThreshold: how many of its channel's thresholds each element reaches. */
#include "ops/family.h"
#include "ops/math/totals.h"

#include <stdlib.h>

enum { DATA, THRESHOLDS };

static int64_t channel_axis(const oc_call *call) {
    int64_t rank = oc_input_rank(call, DATA);
    const char *layout = oc_call_string(call, "data_layout", "");
    /* Releases of qonnx differ on rank 3 with no layout. 1.0 takes the last axis and others take
     * axis 1, which is meant if the last does not fit. */
    if (!*layout && rank == 3)
        return oc_dim_differs(oc_input_dims(call, DATA)[2], oc_input_dims(call, THRESHOLDS)[0]) ? 1
                                                                                                : 2;
    const char *channels = strchr(layout, 'C');
    return oc_min(channels ? channels - layout : 1, rank - 1);
}

static bool infer_threshold(oc_call *call) {
    if (!oc_expect_rank(call, DATA, 1, INT64_MAX) || !oc_expect_rank(call, THRESHOLDS, 2, 2))
        return false;
    oc_dim rows = oc_input_dims(call, THRESHOLDS)[0];
    if (oc_dim_differs(rows, oc_dim_of(1)) &&
        !oc_unify(call, "the channels and the rows of thresholds",
                  oc_input_dims(call, DATA)[channel_axis(call)], rows, NULL))
        return false;
    return oc_infer_same_shape(call);
}

/* Nothing reaches NaN, so it goes last. */
static int compare_thresholds(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

static const double *sorted_rows(oc_call *call, const oc_tensor *thresholds) {
    double *rows = oc_scratch_copy(call, thresholds, OC_DOUBLE);
    bool are_sorted = true;
    for (int64_t i = 1; rows && i < thresholds->count; i++)
        are_sorted &= rows[i - 1] <= rows[i] || i % thresholds->dims[1] == 0;
    for (int64_t first = 0; !are_sorted && first < thresholds->count; first += thresholds->dims[1])
        qsort(rows + first, (size_t)thresholds->dims[1], sizeof *rows, compare_thresholds);
    return rows;
}

static bool run_threshold(oc_call *call, oc_tensor *y) {
    const oc_tensor *thresholds = oc_input(call, THRESHOLDS);
    const double *rows = sorted_rows(call, thresholds);
    double *values = rows ? oc_scratch_copy(call, oc_input(call, DATA), OC_DOUBLE) : NULL;
    if (!values)
        return false;
    int64_t axis = channel_axis(call), length = thresholds->dims[1];
    int64_t run = oc_product(y->dims + axis + 1, y->rank - axis - 1);
    double scale = oc_call_float(call, "out_scale", 1), bias = oc_call_float(call, "out_bias", 0);
    bool is_single = oc_dtype_is_float(y->dtype) && y->dtype != OC_DOUBLE;
    for (int64_t first = 0; first < y->count; first += run) {
        const double *row = rows + first / run % thresholds->dims[0] * length;
        for (int64_t i = first; i < first + run; i++) {
            double scaled = scale * (double)oc_count_reached(row, length, values[i]);
            values[i] = (is_single ? (float)scaled : scaled) + bias;
        }
    }
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, values);
    return true;
}

const oc_operator oc_threshold_ops[] = {
    OC_OP("MultiThreshold", OC_POINTWISE, infer_threshold, run_threshold, OC_JUMPS | OC_QUANTIZES,
          .range = oc_derive_thresholds, .datatype = oc_typing_thresholds,
          .map_axes = oc_map_thresholds),
    {0},
};
