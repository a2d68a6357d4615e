/* The conversions of BatchNormalization, GroupNormalization and the Softmax family. */
#include "upgrade.h"

enum { BATCH_NORM_INPUTS = 5, TRAINING_OUTPUTS = 3 };

/* Asking for statistics is what selected training, before there was an attribute for it. */
static bool is_training(const oc_node *node) {
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            return true;
    return false;
}

bool oc_batch_norm_7(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_attr(node, "is_test") &&
           (oc_node_int(node, "is_test", 0) != 0) == is_training(node) &&
           oc_upgrade_refuse(rewriter, node, "its is_test and its outputs disagree on the mode");
}

/* With spatial=0 each element of a sample has parameters of its own, so it becomes a channel. */
bool oc_batch_norm_9(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    if (oc_node_int(node, "spatial", 1) || oc_value_rank(x) == 2)
        return false;
    if (is_training(node))
        return oc_upgrade_refuse(rewriter, node, "it is training with spatial=0");
    int64_t parameter_rank = oc_value_rank(oc_node_input(node, 1));
    if (parameter_rank == 1)
        return false;
    if (parameter_rank == OC_UNKNOWN_RANK)
        return oc_upgrade_refuse(rewriter, node, "the rank of its scale is unknown");
    for (size_t i = 1; i < BATCH_NORM_INPUTS; i++)
        oc_node_set_input(node, i,
                          oc_emit_reshape(rewriter, oc_node_input(node, i), 1, (int64_t[]){-1}));
    oc_node_remove_attr(node, "spatial");
    oc_node *flat = oc_emit_with_input(rewriter, node, 0, OC_APPLY(rewriter, "Flatten", x));
    /* Only the batch can be empty, and that axis stays where it is. */
    oc_value *result = oc_result(rewriter, flat);
    oc_value *shape = OC_APPLY(rewriter, "Shape", x);
    result = OC_APPLY(rewriter, "Reshape", result, shape);
    return oc_upgrade_replace(rewriter, node, 1, &result);
}

bool oc_batch_norm_14(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_output_count(node) == 1)
        return false;
    if (!is_training(node)) {
        oc_node_omit_output(node, 1);
        return true;
    }
    for (size_t i = TRAINING_OUTPUTS; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_use_count(oc_node_output(node, i)) > 0)
            return oc_upgrade_refuse(rewriter, node, "its saved statistics are used");
    oc_node *training =
        oc_emit_like(rewriter, node, oc_inputs_of(rewriter, node), TRAINING_OUTPUTS);
    oc_node_set_int(training, "training_mode", 1);
    oc_value *results[] = {oc_result(rewriter, training), oc_node_output(training, 1),
                           oc_node_output(training, 2)};
    return oc_upgrade_replace(rewriter, node, OC_COUNT(results), results);
}

/* [1, channels / groups] */
static oc_value *group_repeats(oc_rewriter *rewriter, oc_value *x, oc_value *scale) {
    int64_t channels = oc_axis_size(x, 1), groups = oc_axis_size(scale, 0);
    if (channels >= 0 && groups > 0)
        return oc_constant_ints(rewriter, "repeats", 2, (int64_t[]){1, channels / groups});
    oc_node *channel_count = OC_EMIT(rewriter, "Shape", x);
    oc_node_set_int(channel_count, "start", 1);
    oc_node_set_int(channel_count, "end", 2);
    oc_value *total = oc_result(rewriter, channel_count);
    oc_value *each = OC_APPLY(rewriter, "Div", total, OC_APPLY(rewriter, "Shape", scale));
    return oc_concatenated(rewriter, 0, 2, (oc_value *[]){oc_one_int(rewriter, "one", 1), each});
}

/* The scale and the bias were for each group, and are now for each channel. */
bool oc_group_norm_21(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0), *scale = oc_node_input(node, 1);
    bool is_double = oc_upgrade_dtype(node) == OC_DOUBLE;
    if (is_double)
        oc_node_set_int(node, "stash_type", OC_DOUBLE);
    if (oc_dim_equal(oc_value_dim(scale, 0), oc_value_dim(x, 1)))
        return is_double;
    oc_value *repeats = group_repeats(rewriter, x, scale);
    for (size_t i = 1; i <= 2; i++) {
        oc_value *column = oc_emit_reshape(rewriter, oc_node_input(node, i), 2, (int64_t[]){-1, 1});
        oc_value *repeated = OC_APPLY(rewriter, "Expand", column, repeats);
        oc_node_set_input(node, i, oc_emit_reshape(rewriter, repeated, 1, (int64_t[]){-1}));
    }
    return true;
}

/* Of the axes from `first` on, the only one whose size may not be 1; -1 if there are several. */
static int64_t only_long_axis(const oc_value *x, int64_t first) {
    int64_t found = -1;
    for (int64_t axis = first; axis < oc_value_rank(x); axis++) {
        if (oc_dim_is(oc_value_dim(x, axis), 1))
            continue;
        if (found >= 0)
            return -1;
        found = axis;
    }
    return found >= 0 ? found : first;
}

static oc_value *along_last_axis(oc_rewriter *rewriter, const oc_node *node, oc_value *merged) {
    oc_node *copy = oc_emit_with_input(rewriter, node, 0, merged);
    oc_node_set_int(copy, "axis", -1);
    return oc_result(rewriter, copy);
}

/* Where the sizes from `axis` on are fixed, two constant shapes do. Their zeros copy the rest. */
static oc_value *over_fixed_axes(oc_rewriter *rewriter, const oc_node *node, int64_t axis) {
    oc_value *x = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(x);
    const oc_dim *dims = oc_type_dims(oc_value_type(x));
    int64_t *merged = oc_scratch(rewriter, (size_t)axis + 1, sizeof *merged);
    int64_t *restored = oc_scratch(rewriter, (size_t)rank, sizeof *restored);
    if (!oc_dim_is_number(oc_dim_product(dims + axis, rank - axis), &merged[axis]) ||
        merged[axis] == 0)
        return NULL;
    for (int64_t i = axis; i < rank; i++)
        if (!oc_dim_is_number(dims[i], &restored[i]))
            return NULL;
    oc_value *result =
        along_last_axis(rewriter, node, oc_emit_reshape(rewriter, x, axis + 1, merged));
    return oc_emit_reshape(rewriter, result, rank, restored);
}

static oc_value *over_any_axes(oc_rewriter *rewriter, const oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_node *flatten = OC_EMIT(rewriter, "Flatten", x);
    if (oc_node_attr(node, "axis"))
        oc_node_copy_attr(flatten, "axis", oc_node_attr(node, "axis"));
    oc_value *result = along_last_axis(rewriter, node, oc_result(rewriter, flatten));
    return oc_upgrade_unflatten(rewriter, node, result, x);
}

/* It ran over all the axes from `axis` on, by default from 1. Now it runs along one. */
bool oc_softmax_13(oc_rewriter *rewriter, oc_node *node) {
    const oc_attr *stated = oc_node_attr(node, "axis");
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    int64_t axis = oc_attr_count(stated) ? *oc_attr_ints(stated) : 1;
    if (axis == -1)
        return false;
    if (axis < 0 && rank > 0)
        axis += rank;
    oc_value *result = NULL;
    if (!oc_attr_reference(stated) && axis >= 0 && axis < rank) {
        int64_t single = only_long_axis(oc_node_input(node, 0), axis);
        if (single == (stated ? axis : rank - 1))
            return false;
        if (single >= 0) {
            oc_node_set_int(node, "axis", single);
            return true;
        }
        result = over_fixed_axes(rewriter, node, axis);
    }
    if (!result)
        result = over_any_axes(rewriter, node);
    return oc_upgrade_replace(rewriter, node, 1, &result);
}
