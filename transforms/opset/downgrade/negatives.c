/* Before opset 11, axes and indices did not count from the end. */
#include "downgrade.h"

static bool has_negative(size_t count, const int64_t *items) {
    for (size_t i = 0; i < count; i++)
        if (items[i] < 0)
            return true;
    return false;
}

static bool states_negative(const oc_node *node, const char *name) {
    const oc_attr *attr = oc_node_attr(node, name);
    return has_negative(oc_attr_count(attr), oc_attr_ints(attr));
}

static bool count_from_start(oc_rewriter *rewriter, const oc_value *value, oc_ints *axes) {
    if (oc_value_rank(value) == OC_UNKNOWN_RANK)
        return oc_downgrade_refuse(rewriter, "it counts an axis from the end of an unknown rank");
    for (size_t i = 0; i < axes->count; i++)
        axes->items[i] += axes->items[i] < 0 ? oc_value_rank(value) : 0;
    return true;
}

bool oc_before_negative_axes(oc_rewriter *rewriter, oc_node *node) {
    bool is_list = oc_node_takes(node, "axes");
    const char *name = is_list ? "axes" : "axis";
    bool adds_axes = oc_node_is(node, "Unsqueeze") || oc_node_is(node, "OneHot");
    oc_ints axes;
    if (!states_negative(node, name) || !oc_read_ints(rewriter, node, 1, name, &axes) ||
        !count_from_start(rewriter, adds_axes ? oc_node_output(node, 0) : oc_node_input(node, 0),
                          &axes))
        return false;
    if (is_list)
        oc_node_set_ints(node, name, axes.count, axes.items);
    else
        oc_node_set_int(node, name, axes.items[0]);
    return true;
}

bool oc_before_slice_11(oc_rewriter *rewriter, oc_node *node) {
    enum { AXES = 3 };
    oc_ints axes;
    if (!oc_read_ints(rewriter, node, AXES, NULL, &axes))
        return oc_downgrade_refuse(rewriter, "its input 'axes' is not constant");
    if (!has_negative(axes.count, axes.items) ||
        !count_from_start(rewriter, oc_node_input(node, 0), &axes))
        return false;
    oc_value *list = oc_constant_ints(rewriter, "axes", axes.count, axes.items);
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, AXES));
    oc_node_set_input(node, AXES, oc_cast_to(rewriter, list, dtype));
    return true;
}

bool oc_before_scan_11(oc_rewriter *rewriter, oc_node *node) {
    return (states_negative(node, "scan_input_axes") ||
            states_negative(node, "scan_output_axes")) &&
           oc_downgrade_refuse(rewriter, "it counts an axis from the end");
}

static bool is_never_negative(const oc_value *value, int depth) {
    static const char *const counting[] = {
        "ArgMax", "ArgMin", "NonMaxSuppression", "NonZero", "Shape", "Size", NULL};
    static const char *const keeping_signs[] = {"Add", "Concat", "Max", "Min", "Mul", NULL};
    static const char *const moving[] = {"Expand", "Flatten", "Gather",    "Identity",  "Reshape",
                                         "Slice",  "Squeeze", "Transpose", "Unsqueeze", NULL};
    const oc_node *node = oc_value_producer(value);
    if (oc_value_constant(value))
        return oc_tensor_extremes(oc_value_constant(value)).low >= 0;
    if (!node || depth == 0)
        return false;
    if (oc_node_is(node, "Cast"))
        return oc_value_dtype(oc_node_input(node, 0)) == OC_BOOL;
    if (oc_node_is_any(node, moving))
        return is_never_negative(oc_node_input(node, 0), depth - 1);
    if (!oc_node_is_any(node, keeping_signs) || oc_node_input_count(node) != 2)
        return oc_node_is_any(node, counting) ||
               (oc_node_is(node, "TopK") && value == oc_node_output(node, 1));
    return is_never_negative(oc_node_input(node, 0), depth - 1) &&
           is_never_negative(oc_node_input(node, 1), depth - 1);
}

static bool has_plain_indices(const oc_node *node, size_t input) {
    enum { DEEPEST = 6 };
    return is_never_negative(oc_node_input(node, input), DEEPEST);
}

static oc_value *wrapped_constant(oc_rewriter *rewriter, const oc_tensor *indices, int64_t size) {
    double *numbers = oc_scratch(rewriter, (size_t)oc_tensor_count(indices), sizeof *numbers);
    for (int64_t i = 0; i < oc_tensor_count(indices); i++) {
        numbers[i] = oc_tensor_real(indices, i);
        numbers[i] += numbers[i] < 0 ? (double)size : 0;
    }
    return oc_constant_reals(rewriter, "indices", oc_tensor_dtype(indices), oc_tensor_rank(indices),
                             oc_tensor_dims(indices), numbers);
}

/* i + size * (i < 0) */
static oc_value *wrapped(oc_rewriter *rewriter, oc_value *indices, oc_value *data, int64_t axis) {
    int64_t fixed = oc_axis_size(data, axis);
    if (fixed >= 0 && oc_value_constant(indices))
        return wrapped_constant(rewriter, oc_value_constant(indices), fixed);
    oc_value *size = fixed >= 0 ? oc_scalar(rewriter, "size", OC_INT64, (double)fixed)
                                : oc_gathered(rewriter, OC_APPLY(rewriter, "Shape", data), 0,
                                              oc_scalar(rewriter, "axis", OC_INT64, (double)axis));
    indices = oc_cast_to(rewriter, indices, OC_INT64);
    oc_value *wraps = oc_cast_to(rewriter, oc_apply_number(rewriter, "Less", indices, 0), OC_INT64);
    return OC_APPLY(rewriter, "Add", indices, OC_APPLY(rewriter, "Mul", wraps, size));
}

bool oc_before_negative_indices(oc_rewriter *rewriter, oc_node *node) {
    bool is_changed = oc_before_negative_axes(rewriter, node);
    int64_t axis = oc_node_int(node, "axis", 0);
    if (axis < 0 || has_plain_indices(node, 1))
        return is_changed;
    oc_node_set_input(node, 1,
                      wrapped(rewriter, oc_node_input(node, 1), oc_node_input(node, 0), axis));
    return true;
}

bool oc_before_scatter_elements_11(oc_rewriter *rewriter, oc_node *node) {
    oc_before_negative_indices(rewriter, node);
    oc_node *scatter = oc_emit_copy(rewriter, node);
    oc_node_set_operator(scatter, "Scatter", oc_node_version(node) - 1);
    return oc_replace_node(rewriter, node, scatter);
}

/* Runtimes differ on a negative index before opset 11, so none could stand for one out of range. */
bool oc_before_one_hot_11(oc_rewriter *rewriter, oc_node *node) {
    return has_plain_indices(node, 0) ? oc_before_negative_axes(rewriter, node)
                                      : oc_downgrade_refuse(rewriter, "an index may be negative");
}
