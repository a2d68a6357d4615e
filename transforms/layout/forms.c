#include "forms.h"

#include "onnxclean/match.h"

#include <string.h>

enum { NEW_AXIS = OC_OLD_RANK };

static bool has_old_rank(const oc_value *value) {
    return value && oc_value_rank(value) == OC_OLD_RANK;
}

static bool is_given(const oc_value *value) {
    return value && !oc_dim_is(oc_value_dim(value, 0), 0);
}

/* With `entry` at the end of each of its `parts`: pads have two, and other lists one. */
static oc_ints extended(oc_rewriter *rewriter, const oc_ints *list, size_t parts, int64_t entry) {
    size_t length = list->count / parts;
    oc_ints longer = {true, 0, oc_scratch(rewriter, list->count + parts, sizeof(int64_t))};
    for (size_t part = 0; part < parts; part++)
        for (size_t i = 0; i <= length; i++)
            longer.items[longer.count++] = i < length ? list->items[part * length + i] : entry;
    return longer;
}

static void extend_attr(oc_rewriter *rewriter, oc_node *node, const char *name, size_t parts,
                        int64_t entry) {
    oc_ints list;
    oc_read_ints(rewriter, node, SIZE_MAX, name, &list);
    if (list.count == 0)
        return;
    list = extended(rewriter, &list, parts, entry);
    oc_node_set_ints(node, name, list.count, list.items);
}

/* Writes a list back to the attribute or the input that it came from. */
static bool put_back(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                     oc_ints list) {
    oc_give_ints(rewriter, node, input, attr, &list);
    return true;
}

static bool extend_list(oc_rewriter *rewriter, oc_node *node, size_t input, const char *attr,
                        size_t parts, int64_t entry) {
    oc_ints list;
    return oc_read_ints(rewriter, node, input, attr, &list) && list.count == parts * OC_OLD_RANK &&
           put_back(rewriter, node, input, attr, extended(rewriter, &list, parts, entry));
}

/* Before opset 7, attributes say how operands of different ranks line up. */
static bool adapt_elementwise(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    bool is_old = oc_graph_opset(oc_node_graph(node), "") < OC_FIRST_WITH_BROADCASTING;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        int64_t rank = oc_node_input(node, i) ? oc_value_rank(oc_node_input(node, i)) : 0;
        if (is_old && rank != 0 && rank != OC_OLD_RANK)
            return false;
    }
    return true;
}

static bool adapt_window(oc_rewriter *rewriter, oc_node *node) {
    static const struct {
        const char *name;
        size_t parts;
        int64_t entry;
    } lists[] = {{"dilations", 1, 1},    {"kernel_shape", 1, 1}, {"output_padding", 1, 0},
                 {"output_shape", 1, 1}, {"pads", 2, 0},         {"strides", 1, 1}};
    /* Such a BatchNormalization has parameters for each position. */
    if (!oc_node_int(node, "spatial", 1))
        return false;
    for (size_t i = 0; i < OC_COUNT(lists); i++)
        extend_attr(rewriter, node, lists[i].name, lists[i].parts, lists[i].entry);
    return true;
}

static bool adapt_axis(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    int64_t axis = oc_node_int(node, "axis", 0);
    if (oc_node_int(node, "block_size", 0) || !oc_node_int(node, "keepdims", 1))
        return false;
    if (axis < 0)
        oc_node_set_int(node, "axis", axis + OC_OLD_RANK);
    return true;
}

static bool read_axes(oc_rewriter *rewriter, const oc_node *node, size_t input, oc_ints *axes) {
    if (!oc_read_ints(rewriter, node, input, "axes", axes))
        return false;
    for (size_t i = 0; i < axes->count; i++)
        axes->items[i] += axes->items[i] < 0 ? OC_OLD_RANK : 0;
    return true;
}

/* The new axis is reduced, removed or inserted along with the others. No axes mean all. */
static bool adapt_axes(oc_rewriter *rewriter, oc_node *node) {
    oc_ints axes;
    if (!read_axes(rewriter, node, 1, &axes))
        return false;
    if (axes.count == 0)
        return !oc_node_is(node, "Squeeze") && !oc_node_is(node, "Unsqueeze");
    return put_back(rewriter, node, 1, "axes", extended(rewriter, &axes, 1, NEW_AXIS));
}

static bool adapt_slice(oc_rewriter *rewriter, oc_node *node) {
    enum { AXES = 3 };
    oc_ints axes;
    if (!read_axes(rewriter, node, AXES, &axes))
        return false;
    /* All its lists have one element type. */
    const oc_value *given = oc_node_input(node, AXES);
    if (given && oc_value_dtype(given) != OC_INT64)
        return false;
    return !axes.is_given || put_back(rewriter, node, AXES, "axes", axes);
}

static bool adapt_transpose(oc_rewriter *rewriter, oc_node *node) {
    oc_ints perm;
    if (!oc_read_perm(rewriter, node, &perm))
        return false;
    oc_node_set_ints(node, "perm", OC_NEW_RANK, extended(rewriter, &perm, 1, NEW_AXIS).items);
    return true;
}

static bool adapt_reshape(oc_rewriter *rewriter, oc_node *node) {
    return !has_old_rank(oc_node_output(node, 0)) || extend_list(rewriter, node, 1, "shape", 1, 1);
}

static bool adapt_pad(oc_rewriter *rewriter, oc_node *node) {
    enum { AXES = 3 };
    return !oc_node_input(node, AXES) && extend_list(rewriter, node, 1, "pads", 2, 0);
}

static bool extend_scales(oc_rewriter *rewriter, oc_node *node, size_t input) {
    const oc_tensor *old = oc_value_constant(oc_node_input(node, input));
    if (!old || oc_tensor_count(old) != OC_OLD_RANK)
        return false;
    double scales[OC_NEW_RANK] = {[NEW_AXIS] = 1};
    oc_tensor_reals(old, scales);
    oc_node_set_input(
        node, input,
        oc_constant_reals(rewriter, "scales", OC_FLOAT, 1, &(int64_t){OC_NEW_RANK}, scales));
    return true;
}

static bool adapt_resize(oc_rewriter *rewriter, oc_node *node) {
    enum { SIZES = 3 };
    size_t scales = oc_node_input_count(node) == 2 ? 1 : 2;
    const char *coordinates = oc_node_string(node, "coordinate_transformation_mode", "");
    if (oc_node_attr(node, "axes") || strcmp(coordinates, "tf_crop_and_resize") == 0 ||
        strcmp(oc_node_string(node, "keep_aspect_ratio_policy", "stretch"), "stretch") != 0)
        return false;
    if (is_given(oc_node_input(node, SIZES)))
        return extend_list(rewriter, node, SIZES, "sizes", 1, 1);
    return oc_node_input(node, scales) && extend_scales(rewriter, node, scales);
}

/* The channels must be axis 1. With no layout stated, they are the last axis if that fits. */
static bool adapt_thresholds(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    const char *layout = oc_node_string(node, "data_layout", "");
    oc_dim rows = oc_value_dim(oc_node_input(node, 1), 0);
    bool is_axis_1 =
        *layout ? layout[1] == 'C' : oc_dim_differs(rows, oc_value_dim(oc_node_input(node, 0), -1));
    if (!is_axis_1 && !oc_dim_is(rows, 1))
        return false;
    oc_node_set_string(node, "data_layout", "NCHW");
    return true;
}

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These apply where the first input has rank 3. */
static const struct {
    const char *const *op_types;
    oc_form form;
} forms[] = {
    {NAMES("Conv", "ConvTranspose"), {2, adapt_window}},
    {NAMES("AveragePool", "BatchNormalization", "GlobalAveragePool", "GlobalLpPool",
           "GlobalMaxPool", "InstanceNormalization", "LRN", "LpPool", "MaxPool"),
     {1, adapt_window}},
    {NAMES("ArgMax", "ArgMin", "DequantizeLinear", "Flatten", "Hardmax", "LogSoftmax",
           "QuantizeLinear", "Softmax", "Split", "TopK"),
     {1, adapt_axis}},
    {NAMES("Concat"), {SIZE_MAX, adapt_axis}},
    {NAMES("ReduceL1", "ReduceL2", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd",
           "ReduceSum", "ReduceSumSquare", "Squeeze"),
     {1, adapt_axes}},
    {NAMES("Pad"), {1, adapt_pad}},
    {NAMES("Reshape"), {1, adapt_reshape}},
    {NAMES("Resize", "Upsample"), {1, adapt_resize}},
    {NAMES("Slice"), {1, adapt_slice}},
    {NAMES("Transpose"), {1, adapt_transpose}},
};

/* For the nodes that can make a result of rank 3 from other ranks. */
static const oc_form *find_by_result(const oc_node *node) {
    static const oc_form elementwise = {SIZE_MAX, adapt_elementwise};
    static const oc_form reshape = {0, adapt_reshape};
    static const oc_form unsqueeze = {0, adapt_axes};
    if (oc_is_elementwise(node) || oc_node_is_in(node, OC_QONNX, "DebugMarker"))
        return &elementwise;
    if (oc_node_is(node, "Reshape") && !has_old_rank(oc_node_input(node, 0)))
        return &reshape;
    return oc_node_is(node, "Unsqueeze") ? &unsqueeze : NULL;
}

const oc_form *oc_find_form(const oc_node *node) {
    static const oc_form thresholds = {1, adapt_thresholds};
    const oc_form *form = has_old_rank(oc_node_output(node, 0)) ? find_by_result(node) : NULL;
    if (form || !has_old_rank(oc_node_input(node, 0)))
        return form;
    for (size_t i = 0; i < OC_COUNT(forms); i++)
        if (oc_node_is_any(node, forms[i].op_types))
            return &forms[i].form;
    return oc_node_is_in(node, OC_QONNX, "MultiThreshold") ? &thresholds : NULL;
}
