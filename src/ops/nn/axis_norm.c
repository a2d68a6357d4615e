/* The normalizations along axes that the node chooses. */
#include "base/vector.h"
#include "ops/nn/moments.h"
#include "ops/nn/operands.h"
#include "ops/walk.h"

#include <math.h>

enum { INPUT, SCALE, BIAS };
enum { OUTPUT, MEAN, INVERSE_DEVIATION };

static bool read_axis(oc_call *call, int64_t *axis) {
    return oc_call_axis(call, oc_call_int(call, "axis", -1), oc_input_rank(call, INPUT), axis);
}

static bool infer_layer_norm(oc_call *call) {
    int64_t rank = oc_input_rank(call, INPUT);
    const oc_dim *x = oc_input_dims(call, INPUT);
    int64_t axis = 0;
    if (!read_axis(call, &axis) || !oc_expect_broadcast_to(call, SCALE, rank, x) ||
        (oc_has_input(call, BIAS) && !oc_expect_broadcast_to(call, BIAS, rank, x)))
        return false;
    oc_set_output_shape(call, OUTPUT, rank, x);
    int64_t stash = oc_call_int(call, "stash_type", OC_FLOAT);
    for (size_t i = MEAN; i <= INVERSE_DEVIATION; i++) {
        if (!oc_has_output(call, i))
            continue;
        if (stash != OC_FLOAT && stash != OC_BFLOAT16)
            return oc_call_fail(call, "stash_type must be float or bfloat16");
        oc_set_output_dtype(call, i, (oc_dtype)stash);
        oc_dim *dims = oc_set_output_shape(call, i, rank, x);
        for (int64_t reduced = axis; reduced < rank; reduced++)
            dims[reduced] = oc_dim_of(1);
    }
    return true;
}

/* A scale or a bias, spread over whole rows. It repeats after `period` elements. */
typedef struct {
    const double *values;
    int64_t period;
} row_parameter;

static bool read_parameter(oc_call *call, size_t index, int64_t axis, row_parameter *parameter) {
    const oc_tensor *x = oc_input(call, INPUT);
    int64_t rank =
        oc_max(x->rank - axis, oc_has_input(call, index) ? oc_input_rank(call, index) : 0);
    const int64_t *dims = x->dims + x->rank - rank;
    *parameter = (row_parameter){oc_input_broadcast(call, index, rank, dims),
                                 oc_max(oc_product(dims, rank), 1)};
    return parameter->values != NULL;
}

OC_VECTORIZED static bool normalize_rows(oc_call *call, bool centers) {
    const oc_tensor *x = oc_input(call, INPUT);
    oc_tensor *outputs[INVERSE_DEVIATION + 1];
    if (!oc_make_outputs(call, OC_COUNT(outputs), outputs))
        return false;
    if (x->count == 0 && !outputs[MEAN] && !outputs[INVERSE_DEVIATION])
        return true;
    int64_t axis = 0;
    row_parameter scale;
    row_parameter bias;
    if (!read_axis(call, &axis) || !read_parameter(call, SCALE, axis, &scale) ||
        !read_parameter(call, BIAS, axis, &bias))
        return false;
    int64_t rows = oc_product(x->dims, axis);
    int64_t size = oc_product(x->dims + axis, x->rank - axis);
    double epsilon = oc_call_float(call, "epsilon", 1e-5F);
    double *values = oc_call_scratch(call, size, sizeof *values);
    for (int64_t row = 0; values && row < rows; row++) {
        oc_tensor_read(x, row * size, size, OC_DOUBLE, values);
        oc_moments moments = centers ? oc_moments_of(values, size)
                                     : (oc_moments){0, oc_mean_square(values, size, 0)};
        double inverse = 1 / sqrt(moments.variance + epsilon);
        const double *scales = scale.values + row * size % scale.period;
        const double *biases = bias.values + row * size % bias.period;
        for (int64_t i = 0; i < size; i++)
            values[i] = (values[i] - moments.mean) * inverse * scales[i] + biases[i];
        oc_write_doubles(outputs[OUTPUT], row * size, size, values);
        oc_write_doubles(outputs[MEAN], row, 1, &moments.mean);
        oc_write_doubles(outputs[INVERSE_DEVIATION], row, 1, &inverse);
    }
    return values != NULL;
}

static bool run_layer_norm(oc_call *call) {
    return normalize_rows(call, true);
}

static bool run_rms_norm(oc_call *call) {
    return normalize_rows(call, false);
}

/* Applies `normalize` to each set of elements that differ only along the chosen axes, by moving
 * those axes to the end and back. */
static bool normalize_along(oc_call *call, const bool *is_chosen,
                            void (*normalize)(const oc_call *call, double *values, int64_t count)) {
    oc_tensor *y = oc_output(call, OUTPUT);
    if (!y || y->count == 0)
        return y != NULL;
    double *plain = oc_call_scratch(call, y->count, sizeof *plain);
    double *moved = plain ? oc_call_scratch(call, y->count, sizeof *moved) : NULL;
    if (!moved)
        return false;
    const int64_t *plain_strides = oc_strides(call->arena, y->rank, y->dims);
    int64_t *moved_strides = OC_NEW_ARRAY(call->arena, int64_t, y->rank);
    int64_t size = 1;
    for (int64_t i = 0; i < y->rank; i++)
        size *= is_chosen[i] ? y->dims[i] : 1;
    int64_t next_stride[] = {[false] = size, [true] = 1};
    for (int64_t i = y->rank - 1; i >= 0; i--) {
        moved_strides[i] = next_stride[is_chosen[i]];
        next_stride[is_chosen[i]] *= y->dims[i];
    }
    oc_tensor_read(oc_input(call, INPUT), 0, y->count, OC_DOUBLE, plain);
    oc_copy_strided(call->arena, sizeof(double), y->rank, y->dims, moved, moved_strides, plain,
                    plain_strides);
    for (int64_t first = 0; first < y->count; first += size)
        normalize(call, moved + first, size);
    oc_copy_strided(call->arena, sizeof(double), y->rank, y->dims, plain, plain_strides, moved,
                    moved_strides);
    oc_tensor_write(y, 0, y->count, OC_DOUBLE, plain);
    return true;
}

static bool infer_lp_norm(oc_call *call) {
    int64_t order = oc_call_int(call, "p", 2);
    int64_t axis = 0;
    if (order != 1 && order != 2)
        return oc_call_fail(call, "p must be 1 or 2");
    return read_axis(call, &axis) && oc_infer_same_shape(call);
}

static void divide_by_norm(const oc_call *call, double *values, int64_t count) {
    bool is_euclidean = oc_call_int(call, "p", 2) == 2;
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += is_euclidean ? values[i] * values[i] : fabs(values[i]);
    double norm = is_euclidean ? sqrt(sum) : sum;
    for (int64_t i = 0; i < count; i++)
        values[i] = norm == 0 ? 0 : values[i] / norm;
}

static bool run_lp_norm(oc_call *call) {
    bool *is_chosen = OC_NEW_ARRAY(call->arena, bool, oc_input_rank(call, INPUT));
    int64_t axis = 0;
    if (!read_axis(call, &axis))
        return false;
    is_chosen[axis] = true;
    return normalize_along(call, is_chosen, divide_by_norm);
}

/* An empty list chooses every axis. */
static bool read_axes(oc_call *call, bool **is_chosen) {
    const oc_attr *attr = oc_call_attr(call, "axes");
    const int64_t *axes = oc_attr_ints(attr);
    size_t count = axes ? oc_attr_count(attr) : 0;
    int64_t rank = oc_input_rank(call, INPUT);
    *is_chosen = OC_NEW_ARRAY(call->arena, bool, rank);
    for (int64_t i = 0; i < rank; i++)
        (*is_chosen)[i] = count == 0;
    for (size_t i = 0; i < count; i++) {
        int64_t axis = 0;
        if (!oc_call_axis(call, axes[i], rank, &axis))
            return false;
        (*is_chosen)[axis] = true;
    }
    return true;
}

static bool infer_mean_variance_norm(oc_call *call) {
    bool *is_chosen = NULL;
    return read_axes(call, &is_chosen) && oc_infer_same_shape(call);
}

static void standardize(const oc_call *call, double *values, int64_t count) {
    oc_moments moments = oc_moments_of(values, count);
    double deviation = sqrt(moments.variance) + oc_call_float(call, "epsilon", 1e-9F);
    for (int64_t i = 0; i < count; i++)
        values[i] = (values[i] - moments.mean) / deviation;
}

static bool run_mean_variance_norm(oc_call *call) {
    bool *is_chosen = NULL;
    return read_axes(call, &is_chosen) && normalize_along(call, is_chosen, standardize);
}

const oc_operator oc_axis_norm_ops[] = {
    OC_OP("LayerNormalization", OC_NORMALIZATION, infer_layer_norm, run_layer_norm,
          OC_BLURS | OC_FLOAT16_SAFE, .weights = 1, OC_FORGETS(OC_NEAR_ZERO)),
    OC_OP("LpNormalization", OC_NORMALIZATION, infer_lp_norm, run_lp_norm, OC_BLURS,
          OC_READS(OC_TINY_VALUES)),
    OC_OP("MeanVarianceNormalization", OC_NORMALIZATION, infer_mean_variance_norm,
          run_mean_variance_norm, OC_BLURS, OC_READS(OC_TINY_VALUES)),
    OC_OP("RMSNormalization", OC_NORMALIZATION, infer_layer_norm, run_rms_norm, OC_BLURS,
          .weights = 1),
    {0},
};
