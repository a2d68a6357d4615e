/* The conversions up to opset 7, which left Caffe2's conventions behind. */
#include "upgrade.h"

#include <math.h>

bool oc_lp_pool_2(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_is(node, "LpPool") && !oc_node_attr(node, "kernel_shape"))
        return oc_upgrade_refuse(rewriter, node, "it has no kernel_shape");
    const float *p = oc_attr_floats(oc_node_attr(node, "p"));
    if (!p)
        return false;
    if (*p != truncf(*p) || fabsf(*p) >= 0x1p63F)
        return oc_upgrade_refuse(rewriter, node, "its p is not an integer");
    oc_node_set_int(node, "p", (int64_t)*p);
    return true;
}

bool oc_pad_2(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    return oc_upgrade_rename(node, "paddings", "pads");
}

bool oc_split_2(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_node_input(node, 1))
        return false;
    const oc_tensor *given = oc_value_constant(oc_node_input(node, 1));
    size_t count = oc_node_output_count(node);
    if (!given || oc_tensor_count(given) != (int64_t)count)
        return oc_upgrade_refuse(rewriter, node, "its sizes are not a constant for each output");
    int64_t *sizes = oc_scratch(rewriter, count, sizeof *sizes);
    for (size_t i = 0; i < count; i++)
        sizes[i] = oc_tensor_int(given, (int64_t)i);
    oc_node_set_ints(node, "split", count, sizes);
    oc_node_set_input(node, 1, NULL);
    return true;
}

bool oc_concat_4(oc_rewriter *rewriter, oc_node *node) {
    if (oc_upgrade_states(rewriter, node, "axis"))
        return false;
    oc_node_set_int(node, "axis", 1);
    return true;
}

bool oc_cast_6(oc_rewriter *rewriter, oc_node *node) {
    char *name = oc_scratch_format(rewriter, "%s", oc_node_string(node, "to", ""));
    for (char *letter = name; *letter; letter++)
        if (*letter >= 'A' && *letter <= 'Z')
            *letter += 'a' - 'A';
    if (oc_dtype_from_name(name) == OC_UNDEFINED)
        return oc_upgrade_refuse(rewriter, node, "its 'to' names no element type");
    oc_node_set_int(node, "to", oc_dtype_from_name(name));
    return true;
}

/* The defaults gained digits. */
bool oc_selu_6(oc_rewriter *rewriter, oc_node *node) {
    bool has_alpha = oc_upgrade_states(rewriter, node, "alpha");
    bool has_gamma = oc_upgrade_states(rewriter, node, "gamma");
    if (!has_alpha)
        oc_node_set_float(node, "alpha", 1.6732F);
    if (!has_gamma)
        oc_node_set_float(node, "gamma", 1.0507F);
    return !has_alpha || !has_gamma;
}

static bool is_one_number(const oc_value *value, int64_t *number) {
    const oc_tensor *tensor = oc_value_constant(value);
    if (!tensor || oc_tensor_count(tensor) != 1 || oc_tensor_dtype(tensor) == OC_STRING)
        return false;
    *number = oc_tensor_int(tensor, 0);
    return true;
}

/* A count and an axis become a count for each axis. */
bool oc_tile_6(oc_rewriter *rewriter, oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0)), tiles = 0, axis = 0;
    if (!is_one_number(oc_node_input(node, 1), &tiles) ||
        !is_one_number(oc_node_input(node, 2), &axis))
        return oc_upgrade_refuse(rewriter, node, "its count and axis are not constants");
    if (axis < -rank || axis >= rank)
        return oc_upgrade_refuse(rewriter, node, "its input is not known to have that axis");
    int64_t *repeats = oc_repeated_int(rewriter, rank, 1);
    repeats[oc_axis_from_start(axis, rank)] = tiles;
    oc_node_set_input(node, 2, NULL);
    oc_node_set_input(node, 1, oc_constant_ints(rewriter, "repeats", (size_t)rank, repeats));
    return true;
}

/* Gives the second input trailing axes, so that its first one meets `axis` of the first input. */
static bool align_operand(oc_rewriter *rewriter, oc_node *node, int64_t axis) {
    oc_value *operand = oc_node_input(node, 1);
    int64_t full_rank = oc_value_rank(oc_node_input(node, 0)), rank = oc_value_rank(operand);
    if (oc_has_one_element(operand))
        return false;
    if (full_rank == OC_UNKNOWN_RANK || rank == OC_UNKNOWN_RANK)
        return oc_upgrade_refuse(rewriter, node, "the ranks of its inputs are unknown");
    if (axis < 0)
        axis += full_rank;
    if (axis < 0 || axis > full_rank - rank)
        return oc_upgrade_refuse(rewriter, node, "its second input does not fit at that axis");
    oc_ints axes = oc_int_range(rewriter, rank, full_rank - axis);
    if (axes.count == 0)
        return false;
    oc_node_set_input(node, 1, oc_over_axes(rewriter, "Unsqueeze", operand, &axes));
    return true;
}

bool oc_broadcast_7(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_int(node, "broadcast", 0) && oc_node_attr(node, "axis") &&
           align_operand(rewriter, node, oc_node_int(node, "axis", 0));
}

/* A slope of rank 1 was one for each channel. */
bool oc_prelu_7(oc_rewriter *rewriter, oc_node *node) {
    int64_t rank = oc_value_rank(oc_node_input(node, 0));
    return rank != 0 && rank != 1 && oc_value_rank(oc_node_input(node, 1)) <= 1 &&
           align_operand(rewriter, node, 1);
}
