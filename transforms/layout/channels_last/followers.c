/* The nodes that work in either layout, once their axes and their lists per axis are renumbered.
 *
 *     Concat<axis = 1>(a, b)     ->   Concat<axis = 3>(a', b')
 *     Resize(x, [1, 1, 2, 2])    ->   Resize(x', [1, 2, 2, 1]) */
#include "channels_last.h"

#include <string.h>

enum { FIRST_SLICE_WITH_INPUTS = 10, FIRST_SOFTMAX_OF_ONE_AXIS = 13 };

#define ALL SIZE_MAX

/* hls4ml broadcasts a constant against the data without its batch axis. */
static oc_value *without_batch_axis(oc_rewriter *rewriter, oc_value *operand, int64_t rank) {
    if (!oc_is_weight(operand) || oc_value_rank(operand) != rank ||
        !oc_dim_is(oc_value_dim(operand, 0), 1))
        return operand;
    int64_t dims[OC_IMAGE_RANK] = {0};
    for (int64_t axis = 1; axis < rank; axis++)
        oc_dim_is_number(oc_value_dim(operand, axis), &dims[axis - 1]);
    return oc_reshaped(rewriter, operand, rank - 1, dims);
}

static oc_node *emit_elementwise(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    for (size_t i = 1; oc_value_rank(inputs[0]) == rank && i < oc_node_input_count(node); i++)
        inputs[i] = without_batch_axis(layout->rewriter, inputs[i], rank);
    return oc_emit_on(layout, node, inputs);
}

const oc_mover oc_elementwise_mover = {"*", ALL, NULL, emit_elementwise};

static int64_t rank_of(const oc_node *node) {
    return oc_value_rank(oc_node_input(node, 0));
}

static oc_node *emit_with_axis(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    oc_node *moved = oc_emit_on(layout, node, inputs);
    oc_node_set_int(moved, "axis", oc_twin_axis(oc_node_int(node, "axis", 0), rank_of(node)));
    return moved;
}

static void renumber(oc_ints *axes, int64_t rank) {
    for (size_t i = 0; i < axes->count; i++)
        axes->items[i] = oc_twin_axis(axes->items[i], rank);
}

/* An old Softmax works on all axes from its own on, and those from 0 or 1 on stay the same. */
static bool spans_axes(const oc_node *node) {
    return oc_node_opset(node) < FIRST_SOFTMAX_OF_ONE_AXIS;
}

static const char *softmax_obstacle(const oc_layout *layout, const oc_node *node) {
    (void)layout;
    int64_t axis = oc_node_int(node, "axis", 1);
    bool fits = (axis < 0 ? axis + rank_of(node) : axis) <= 1 && !oc_node_is(node, "Hardmax");
    return spans_axes(node) && !fits ? "its opset cannot name one axis; run UpgradeOpset first"
                                     : NULL;
}

static oc_node *emit_softmax(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    return (spans_axes(node) ? oc_emit_on : emit_with_axis)(layout, node, inputs);
}

static const char *gather_obstacle(const oc_layout *layout, const oc_node *node) {
    (void)layout;
    return oc_value_rank(oc_node_input(node, 1)) == 1 ? NULL : "its indices are not a list";
}

static const char *linear_quantizer_obstacle(const oc_layout *layout, const oc_node *node) {
    (void)layout;
    return oc_node_int(node, "block_size", 0) ? "it has a scale for each block" : NULL;
}

static oc_node *emit_linear_quantizer(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    bool has_axis = oc_node_opset(node) >= 13 && oc_value_rank(inputs[1]) != 0;
    return (has_axis ? emit_with_axis : oc_emit_on)(layout, node, inputs);
}

/* Lists have an item for each axis, or two runs of such items. */
static int64_t source_of_item(int64_t index, int64_t rank) {
    return index - index % rank + oc_to_last(rank)[index % rank];
}

static void *permuted_items(oc_rewriter *rewriter, const void *items, int64_t count, size_t size,
                            int64_t rank) {
    char *moved = oc_scratch(rewriter, (size_t)count, size);
    for (int64_t i = 0; i < count; i++)
        memcpy(moved + (size_t)i * size,
               (const char *)items + (size_t)source_of_item(i, rank) * size, size);
    return moved;
}

static bool is_per_axis(int64_t count, int64_t rank) {
    return count == rank || count == 2 * rank;
}

static oc_value *permuted_list(oc_rewriter *rewriter, oc_value *list, int64_t rank) {
    int64_t count = 0;
    if (!list || !oc_dim_is_number(oc_value_dim(list, 0), &count) || !is_per_axis(count, rank))
        return list; /* one that stands for none */
    const oc_tensor *tensor = oc_value_constant(list);
    if (tensor && oc_tensor_data(tensor))
        return oc_constant_like(rewriter, list, 1, &count,
                                permuted_items(rewriter, oc_tensor_data(tensor), count,
                                               oc_dtype_size(oc_tensor_dtype(tensor)), rank));
    int64_t order[2 * OC_IMAGE_RANK];
    for (int64_t i = 0; i < count; i++)
        order[i] = source_of_item(i, rank);
    return OC_APPLY(rewriter, "Gather", list,
                    oc_constant_ints(rewriter, "order", (size_t)count, order));
}

static void permute_attr(oc_rewriter *rewriter, oc_node *node, const char *name, int64_t rank) {
    const oc_attr *attr = oc_node_attr(node, name);
    int64_t count = (int64_t)oc_attr_count(attr);
    if (!is_per_axis(count, rank))
        return;
    if (oc_attr_ints(attr))
        oc_node_set_ints(node, name, (size_t)count,
                         permuted_items(rewriter, oc_attr_ints(attr), count, sizeof count, rank));
    else
        oc_node_set_floats(
            node, name, (size_t)count,
            permuted_items(rewriter, oc_attr_floats(attr), count, sizeof(float), rank));
}

static size_t end_of_lists(const oc_node *node) {
    return oc_node_is(node, "Pad") ? 2 : oc_node_input_count(node);
}

/* Resize has its axes as an attribute, and Pad as an input. */
static bool read_listed_axes(oc_rewriter *rewriter, const oc_node *node, oc_ints *axes) {
    return oc_read_ints(rewriter, node, oc_node_is(node, "Pad") ? 3 : SIZE_MAX, "axes", axes);
}

static const char *list_obstacle(const oc_layout *layout, const oc_node *node) {
    oc_ints axes;
    if (!read_listed_axes(layout->rewriter, node, &axes))
        return "its axes are not constant";
    if (oc_says(node, "mode", "cubic"))
        return "onnxruntime, which qonnx runs it with, resizes cubically only the last axes";
    for (size_t i = 1; !axes.is_given && i < end_of_lists(node); i++)
        if (oc_node_input(node, i) &&
            !oc_dim_is_number(oc_value_dim(oc_node_input(node, i), 0), NULL))
            return "the length of one of its lists is not known";
    return NULL;
}

static oc_node *emit_with_lists(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    oc_rewriter *rewriter = layout->rewriter;
    int64_t rank = rank_of(node);
    oc_ints axes;
    read_listed_axes(rewriter, node, &axes);
    for (size_t i = 1; !axes.is_given && i < end_of_lists(node) && i < oc_node_input_count(node);
         i++)
        inputs[i] = permuted_list(rewriter, inputs[i], rank);
    oc_node *moved = oc_emit_on(layout, node, inputs);
    permute_attr(rewriter, moved, "pads", rank);
    permute_attr(rewriter, moved, "scales", rank);
    renumber(&axes, rank);
    if (axes.is_given)
        oc_give_ints(rewriter, moved, 3, "axes", &axes);
    return moved;
}

static bool read_sliced_axes(oc_rewriter *rewriter, const oc_node *node, oc_ints *axes) {
    if (!oc_read_ints(rewriter, node, 3, "axes", axes))
        return false;
    if (axes->is_given)
        return true;
    int64_t count = (int64_t)oc_attr_count(oc_node_attr(node, "starts"));
    const oc_value *starts = oc_node_input(node, 1);
    if ((starts && !oc_dim_is_number(oc_value_dim(starts, 0), &count)) || count > rank_of(node))
        return false;
    *axes = (oc_ints){true, (size_t)count, oc_scratch(rewriter, OC_IMAGE_RANK, sizeof count)};
    for (int64_t axis = 0; axis < count; axis++)
        axes->items[axis] = axis;
    return true;
}

static const char *slice_obstacle(const oc_layout *layout, const oc_node *node) {
    oc_ints axes;
    return read_sliced_axes(layout->rewriter, node, &axes) ? NULL : "its axes are not constant";
}

static oc_node *emit_slice(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    oc_ints axes;
    read_sliced_axes(layout->rewriter, node, &axes);
    renumber(&axes, rank_of(node));
    oc_node *moved = oc_emit_on(layout, node, inputs);
    if (oc_node_opset(node) < FIRST_SLICE_WITH_INPUTS) {
        oc_node_set_ints(moved, "axes", axes.count, axes.items);
        return moved;
    }
    /* The axes have the type of the bounds. */
    double *numbers = oc_scratch(layout->rewriter, axes.count, sizeof *numbers);
    for (size_t i = 0; i < axes.count; i++)
        numbers[i] = (double)axes.items[i];
    oc_dtype dtype = oc_value_dtype(inputs[1]) == OC_INT32 ? OC_INT32 : OC_INT64;
    oc_node_set_input(moved, 3,
                      oc_constant_reals(layout->rewriter, "axes", dtype, 1,
                                        &(int64_t){(int64_t)axes.count}, numbers));
    return moved;
}

static bool finds_index(const oc_node *node) {
    return oc_node_is(node, "ArgMax") || oc_node_is(node, "ArgMin");
}

bool oc_read_reduction(oc_rewriter *rewriter, const oc_node *node, oc_ints *axes) {
    if (!finds_index(node))
        return oc_is_open(node) && oc_is_reduction(node) &&
               oc_read_reduced_axes(rewriter, node, axes) && axes->count > 0;
    int64_t axis = oc_node_int(node, "axis", 0);
    *axes = (oc_ints){true, 1, oc_scratch(rewriter, 1, sizeof axis)};
    axes->items[0] = axis < 0 ? axis + rank_of(node) : axis;
    return true;
}

static const char *reduction_obstacle(const oc_layout *layout, const oc_node *node) {
    oc_ints axes;
    if (!oc_read_reduction(layout->rewriter, node, &axes))
        return "its axes are not known";
    return oc_node_int(node, "keepdims", 1) || axes.items[0] > 1 ? NULL : "its result is no image";
}

oc_node *oc_emit_reduction(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    if (finds_index(node))
        return emit_with_axis(layout, node, inputs);
    oc_ints axes = {0};
    oc_read_reduction(layout->rewriter, node, &axes);
    renumber(&axes, rank_of(node));
    oc_node *moved = oc_emit_on(layout, node, inputs);
    oc_give_axes(layout->rewriter, moved, &axes);
    return moved;
}

const oc_mover oc_axis_movers[] = {
    {"Concat", ALL, NULL, emit_with_axis},
    {"Split", 1, NULL, emit_with_axis},
    {"LpNormalization", 1, NULL, emit_with_axis},
    {"Gather", 1, gather_obstacle, emit_with_axis},
    {"Softmax", 1, softmax_obstacle, emit_softmax},
    {"LogSoftmax", 1, softmax_obstacle, emit_softmax},
    {"Hardmax", 1, softmax_obstacle, emit_softmax},
    {"QuantizeLinear", 1, linear_quantizer_obstacle, emit_linear_quantizer},
    {"DequantizeLinear", 1, linear_quantizer_obstacle, emit_linear_quantizer},
    {"Slice", 1, slice_obstacle, emit_slice},
    {"Pad", 1, list_obstacle, emit_with_lists},
    {"Resize", 1, list_obstacle, emit_with_lists},
    {"Upsample", 1, list_obstacle, emit_with_lists},
    {"Tile", 1, list_obstacle, emit_with_lists},
    {"ArgMax", 1, reduction_obstacle, oc_emit_reduction},
    {"ArgMin", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceL1", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceL2", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceLogSum", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceLogSumExp", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceMax", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceMean", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceMin", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceProd", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceSum", 1, reduction_obstacle, oc_emit_reduction},
    {"ReduceSumSquare", 1, reduction_obstacle, oc_emit_reduction},
    {0},
};

static const char *data_layout_obstacle(const oc_layout *layout, const oc_node *node) {
    (void)layout;
    if (rank_of(node) != OC_IMAGE_RANK && !oc_node_attr(node, "data_layout"))
        return "it states no data_layout, and versions of qonnx differ on the default";
    const char *letters = oc_node_string(node, "data_layout", "NCHW");
    return strncmp(letters, "NC", 2) == 0 ? NULL : "its channels are not on axis 1";
}

static oc_node *emit_with_data_layout(oc_layout *layout, const oc_node *node, oc_value **inputs) {
    oc_node *moved = oc_emit_on(layout, node, inputs);
    oc_node_set_string(moved, "data_layout", rank_of(node) == OC_IMAGE_RANK ? "NHWC" : "NWC");
    return moved;
}

const oc_mover oc_qonnx_movers[] = {
    {"MultiThreshold", 1, data_layout_obstacle, emit_with_data_layout},
    {"QuantAvgPool2d", 1, data_layout_obstacle, emit_with_data_layout},
    {0},
};
