/* Lowerings of normalizations, into reductions and arithmetic. Narrow floats are normalized in
 * float, and the variance is taken of the centred values, which does not cancel. */
#include "lowering.h"

typedef struct {
    oc_value *mean, *deviation, *normalized;
} moments;

static oc_value *root_mean_square(oc_rewriter *rewriter, oc_value *x, const oc_ints *axes,
                                  double epsilon) {
    oc_value *power = oc_over_axes(rewriter, "ReduceMean", OC_APPLY(rewriter, "Mul", x, x), axes);
    return OC_APPLY(rewriter, "Sqrt",
                    epsilon == 0 ? power : oc_apply_number(rewriter, "Add", power, epsilon));
}

static moments standardize(oc_rewriter *rewriter, const oc_node *node, oc_value *input,
                           int64_t first_axis) {
    oc_ints axes = oc_int_range(rewriter, first_axis, oc_value_rank(input));
    oc_value *x = oc_widened(rewriter, input);
    moments m = {oc_over_axes(rewriter, "ReduceMean", x, &axes)};
    oc_value *centred = OC_APPLY(rewriter, "Sub", x, m.mean);
    m.deviation = root_mean_square(rewriter, centred, &axes, oc_node_float(node, "epsilon", 0));
    m.normalized = OC_APPLY(rewriter, "Div", centred, m.deviation);
    return m;
}

static oc_value *in_result_type(oc_rewriter *rewriter, const oc_node *node, oc_value *y) {
    return oc_cast_to(rewriter, y, oc_value_dtype(oc_node_output(node, 0)));
}

static bool is_used(const oc_value *value) {
    return value && oc_value_use_count(value) > 0;
}

static oc_value *layer_norm(oc_rewriter *rewriter, oc_node *node) {
    moments m = standardize(rewriter, node, oc_node_input(node, 0), oc_node_axis(node, -1));
    oc_dtype stash = (oc_dtype)oc_node_int(node, "stash_type", OC_FLOAT);
    oc_value *y = in_result_type(rewriter, node, m.normalized);
    y = OC_APPLY(rewriter, "Mul", y, oc_node_input(node, 1));
    if (oc_node_input(node, 2))
        y = OC_APPLY(rewriter, "Add", y, oc_node_input(node, 2));
    if (is_used(oc_node_output(node, 2)))
        oc_replace(rewriter, oc_node_output(node, 2),
                   oc_cast_to(rewriter, OC_APPLY(rewriter, "Reciprocal", m.deviation), stash));
    if (is_used(oc_node_output(node, 1)))
        oc_replace(rewriter, oc_node_output(node, 1), oc_cast_to(rewriter, m.mean, stash));
    return y;
}

static oc_value *rms_norm(oc_rewriter *rewriter, oc_node *node) {
    if (oc_value_dtype(oc_node_output(node, 0)) == OC_UNDEFINED)
        return oc_cannot_lower(rewriter, "the type of its scale is unknown");
    oc_value *x = oc_widened(rewriter, oc_node_input(node, 0));
    oc_ints axes = oc_int_range(rewriter, oc_node_axis(node, -1), oc_value_rank(x));
    oc_value *size = root_mean_square(rewriter, x, &axes, oc_node_float(node, "epsilon", 0));
    oc_value *y = in_result_type(rewriter, node, OC_APPLY(rewriter, "Div", x, size));
    return OC_APPLY(rewriter, "Mul", y, oc_node_input(node, 1));
}

/* Applies the node's scale and bias along axis 1. */
static oc_value *scale_channels(oc_rewriter *rewriter, const oc_node *node, oc_value *y) {
    int64_t rank = oc_value_rank(y);
    y = OC_APPLY(rewriter, "Mul", y, oc_along_axis(rewriter, oc_node_input(node, 1), 1, rank));
    return OC_APPLY(rewriter, "Add", y, oc_along_axis(rewriter, oc_node_input(node, 2), 1, rank));
}

static oc_value *instance_norm(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    if (oc_value_rank(x) < 3)
        return oc_cannot_lower(rewriter, "its input has no spatial axis");
    oc_value *y = standardize(rewriter, node, x, 2).normalized;
    return scale_channels(rewriter, node, in_result_type(rewriter, node, y));
}

static oc_value *group_norm(oc_rewriter *rewriter, oc_node *node) {
    enum { FIRST_WITH_SCALE_PER_CHANNEL = 21 };
    oc_value *x = oc_node_input(node, 0);
    size_t rank = (size_t)oc_value_rank(x);
    int64_t groups = oc_node_int(node, "num_groups", 1);
    if (rank < 2)
        return oc_cannot_lower(rewriter, "its input has no channels");
    oc_size *whole = oc_scratch(rewriter, rank, sizeof *whole);
    for (size_t axis = 0; axis < rank; axis++)
        whole[axis] = oc_size_of((int64_t)axis);
    oc_size *grouped = oc_scratch(rewriter, rank + 1, sizeof *grouped);
    grouped[0] = whole[0];
    grouped[1] = oc_fixed_size(groups);
    grouped[2] = (oc_size){1, 1, groups};
    for (size_t axis = 2; axis < rank; axis++)
        grouped[axis + 1] = whole[axis];
    oc_value *y = oc_reshaped_by(rewriter, x, x, rank + 1, grouped);
    if (!y)
        return NULL;
    y = in_result_type(rewriter, node, standardize(rewriter, node, y, 2).normalized);
    if (oc_node_opset(node) < FIRST_WITH_SCALE_PER_CHANNEL)
        return oc_reshaped_by(rewriter, scale_channels(rewriter, node, y), x, rank, whole);
    y = oc_reshaped_by(rewriter, y, x, rank, whole);
    return y ? scale_channels(rewriter, node, y) : NULL;
}

static oc_value *mean_variance_norm(oc_rewriter *rewriter, oc_node *node) {
    double epsilon = oc_node_float(node, "epsilon", 1e-9F);
    oc_ints axes = {true, 3, (int64_t[]){0, 2, 3}};
    oc_value *x = oc_widened(rewriter, oc_node_input(node, 0));
    if (oc_node_attr(node, "axes"))
        oc_read_reduced_axes(rewriter, node, &axes);
    oc_value *centred =
        OC_APPLY(rewriter, "Sub", x, oc_over_axes(rewriter, "ReduceMean", x, &axes));
    oc_value *deviation = root_mean_square(rewriter, centred, &axes, 0);
    deviation = oc_apply_number(rewriter, "Add", deviation, epsilon);
    return in_result_type(rewriter, node, OC_APPLY(rewriter, "Div", centred, deviation));
}

/* A vector of zeros stays as it is. */
static oc_value *lp_norm(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_widened(rewriter, oc_node_input(node, 0));
    oc_ints axis = {true, 1, (int64_t[]){oc_node_axis(node, -1)}};
    oc_value *norm =
        oc_over_axes(rewriter, oc_node_int(node, "p", 2) == 1 ? "ReduceL1" : "ReduceL2", x, &axis);
    oc_value *is_zero = oc_apply_number(rewriter, "Equal", norm, 0);
    norm = OC_APPLY(rewriter, "Add", norm, oc_cast_to(rewriter, is_zero, oc_value_dtype(x)));
    return in_result_type(rewriter, node, OC_APPLY(rewriter, "Div", x, norm));
}

enum { NEEDS = OC_NEEDS_FLOATS | OC_NEEDS_SHAPE };

const oc_decomposition oc_normalization_lowerings[] = {
    {"GroupNormalization", group_norm, .needs = NEEDS, .changes = OC_LAST_BITS},
    {"InstanceNormalization", instance_norm, OC_FIRST_WITH_BROADCASTING, NEEDS,
     .changes = OC_LAST_BITS},
    {"LayerNormalization", layer_norm, .needs = NEEDS | OC_NEEDS_AXIS, .changes = OC_LAST_BITS},
    {"LpNormalization", lp_norm, 11, NEEDS | OC_NEEDS_AXIS, .changes = OC_LAST_BITS},
    {"MeanVarianceNormalization", mean_variance_norm, .needs = NEEDS, .changes = OC_LAST_BITS},
    {"RMSNormalization", rms_norm, .needs = NEEDS | OC_NEEDS_AXIS, .changes = OC_LAST_BITS},
    {0},
};
