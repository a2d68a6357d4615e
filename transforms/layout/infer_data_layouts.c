/* Annotates the inputs, and the result of every node, with what their axes mean.
 *
 *     x -> Transpose(0,3,1,2) -> Conv -> y   ->   x -NHWC-> Transpose -NCHW-> Conv -NCHW-> y
 *
 * Some operators fix a layout. That is first carried back towards the inputs as what is expected
 * of each value, and then layouts go forward. Only what neither reaches is guessed from its rank.
 */
#include "onnxclean/annotation.h"
#include "onnxclean/emit.h"

#include <string.h>

/* Layouts by value id, NULL where none is known. Each has a letter for every axis. */
typedef struct {
    oc_rewriter *rewriter;
    const char **expected, **found;
} layouts;

static const char *usual_layout(int64_t rank, bool channels_last) {
    static const char *const usual[][2] = {
        [2] = {"NC", "NC"}, {"NCW", "NWC"}, {"NCHW", "NHWC"}, {"NCDHW", "NDHWC"}};
    return rank >= 0 && rank < (int64_t)OC_COUNT(usual) ? usual[rank][channels_last] : NULL;
}

static const char *if_fitting(const char *layout, const oc_value *value) {
    int64_t rank = oc_value_rank(value);
    return layout && *layout && (rank < 0 || (int64_t)strlen(layout) == rank) ? layout : NULL;
}

static const char *either(const char *first, const char *second) {
    return first ? first : second;
}

static const char *found(const layouts *l, const oc_value *value) {
    return value ? l->found[oc_value_id(value)] : NULL;
}

static bool is_qonnx(const oc_node *node, const char *op_type) {
    return oc_node_is_in(node, OC_QONNX, op_type);
}

/* The layout that the operator itself gives to a first input, or a result, of this rank. */
static const char *fixed_layout(const oc_node *node, int64_t rank) {
    static const char *const channels_first[] = {"AveragePool",
                                                 "BatchNormalization",
                                                 "Conv",
                                                 "ConvInteger",
                                                 "ConvTranspose",
                                                 "DeformConv",
                                                 "DepthToSpace",
                                                 "GlobalAveragePool",
                                                 "GlobalLpPool",
                                                 "GlobalMaxPool",
                                                 "GridSample",
                                                 "GroupNormalization",
                                                 "InstanceNormalization",
                                                 "LRN",
                                                 "LpPool",
                                                 "MaxPool",
                                                 "MaxRoiPool",
                                                 "MaxUnpool",
                                                 "QLinearConv",
                                                 "RoiAlign",
                                                 "SpaceToDepth",
                                                 NULL};
    if (oc_node_is_any(node, channels_first))
        return usual_layout(rank, false);
    if (is_qonnx(node, "MultiThreshold") || is_qonnx(node, "QuantAvgPool2d")) {
        const char *channel = strrchr(oc_node_string(node, "data_layout", "NCHW"), 'C');
        return usual_layout(rank, channel && channel[1] == '\0');
    }
    bool is_last = strcmp(oc_node_domain(node), OC_CHANNELS_LAST) == 0 ||
                   is_qonnx(node, "Im2Col") || is_qonnx(node, "MaxPoolNHWC");
    return is_last ? usual_layout(rank, true) : NULL;
}

static bool is_matrix_product(const oc_node *node) {
    return oc_node_is(node, "Gemm") || oc_node_is(node, "MatMul") ||
           is_qonnx(node, "XnorPopcountMatMul");
}

/* Whether the axes of `result` are those of this input, though their sizes may differ. */
static bool keeps_axes(const oc_node *node, size_t index, const oc_value *result) {
    static const char *const mixing[] = {
        "AffineGrid", "Col2Im", "ConstantOfShape", "Einsum", "GRU",  "GatherND", "If",
        "LSTM",       "Loop",   "NonZero",         "RNN",    "Scan", "Shape",    "Transpose",
        NULL};
    static const char *const symmetric[] = {
        "Add",  "And",         "Concat", "Div",   "Equal", "Greater", "GreaterOrEqual",
        "Less", "LessOrEqual", "Max",    "Mean",  "Min",   "Mul",     "Or",
        "Pow",  "Sub",         "Sum",    "Where", "Xor",   NULL};
    const oc_value *input = oc_node_input(node, index);
    if (!input || oc_value_rank(input) != oc_value_rank(result) || oc_node_function(node) ||
        oc_node_is_any(node, mixing) ||
        (is_matrix_product(node) && (oc_value_rank(result) == 2 || oc_node_int(node, "transA", 0))))
        return false;
    if (oc_node_is(node, "Reshape") || oc_node_is(node, "Flatten"))
        return index == 0 && oc_same_shape(input, result);
    return index == 0 || oc_node_is_any(node, symmetric);
}

/* For a node that only rearranges axes: which one of its input each of its result is, or -1. */
static const int64_t *axis_sources(oc_rewriter *rewriter, const oc_node *node) {
    oc_ints axes;
    bool adds = oc_node_is(node, "Unsqueeze");
    if (oc_node_is(node, "Transpose"))
        return oc_read_perm(rewriter, node, &axes) ? axes.items : NULL;
    if (!(adds || oc_node_is(node, "Squeeze")) || !oc_read_ints(rewriter, node, 1, "axes", &axes))
        return NULL;
    const oc_value *longer = adds ? oc_node_output(node, 0) : oc_node_input(node, 0);
    int64_t rank = oc_value_rank(longer);
    if (rank < 0)
        return NULL;
    bool *is_unit = oc_scratch(rewriter, (size_t)rank, sizeof *is_unit);
    for (size_t i = 0; i < axes.count; i++)
        if (axes.items[i] >= -rank && axes.items[i] < rank)
            is_unit[(axes.items[i] + rank) % rank] = true;
    int64_t *sources = oc_scratch(rewriter, (size_t)rank, sizeof *sources);
    for (int64_t axis = 0, next = 0; axis < rank; axis++) {
        if (adds)
            sources[axis] = is_unit[axis] ? -1 : next++;
        else if (!is_unit[axis] && (axes.count > 0 || !oc_dim_is(oc_value_dim(longer, axis), 1)))
            sources[next++] = axis;
    }
    return sources;
}

/* Carries a layout through such a node, either way. NULL if it is not one. */
static const char *rearranged(oc_rewriter *rewriter, const oc_node *node, const char *layout,
                              bool forwards) {
    if (!layout || !oc_node_input(node, 0) || !oc_node_output(node, 0))
        return NULL;
    int64_t before = oc_value_rank(oc_node_input(node, 0));
    int64_t after = oc_value_rank(oc_node_output(node, 0));
    const int64_t *sources = before > 0 && after > 0 ? axis_sources(rewriter, node) : NULL;
    if (!sources)
        return NULL;
    size_t rank = (size_t)(forwards ? after : before);
    char *letters = memset(oc_scratch(rewriter, rank + 1, 1), 'x', rank);
    for (int64_t axis = 0; axis < after; axis++)
        if (sources[axis] >= 0 && sources[axis] < before)
            letters[forwards ? axis : sources[axis]] = layout[forwards ? sources[axis] : axis];
    return letters;
}

static void expect_of_inputs(const layouts *l, const oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    const char *of_result = result ? l->expected[oc_value_id(result)] : NULL;
    size_t last_fixed = strcmp(oc_node_op_type(node), "Conv") == 0; /* its weights are alike */
    for (size_t i = 0; result && i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!input)
            continue;
        const char *layout = i <= last_fixed ? fixed_layout(node, oc_value_rank(input)) : NULL;
        if (!layout && keeps_axes(node, i, result))
            layout = of_result;
        else if (!layout && i == 0)
            layout = rearranged(l->rewriter, node, of_result, false);
        l->expected[oc_value_id(input)] = either(layout, l->expected[oc_value_id(input)]);
    }
}

/* What follows for a result from its operator and its operands. */
static const char *derived(const layouts *l, const oc_node *node, const oc_value *result) {
    const char *first = found(l, oc_node_input(node, 0));
    const char *fixed = fixed_layout(node, oc_value_rank(result));
    /* An operand that agrees on the channels knows better what the other axes are. */
    if (fixed)
        return if_fitting(first, result) && strcspn(first, "C") == strcspn(fixed, "C") ? first
                                                                                       : fixed;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        if (found(l, oc_node_input(node, i)) && keeps_axes(node, i, result))
            return found(l, oc_node_input(node, i));
    return result == oc_node_output(node, 0) ? rearranged(l->rewriter, node, first, true) : NULL;
}

static const char *guessed(const oc_node *node, int64_t rank) {
    if (rank == 2)
        return oc_node_is(node, "Transpose") ? NULL : "NC";
    /* FINN's hardware nodes work on streams of channels. */
    return strncmp(oc_node_domain(node), "finn.", strlen("finn.")) == 0 &&
                   !oc_is_qonnx_quantizer(node)
               ? usual_layout(rank, true)
               : NULL;
}

static void annotate(const layouts *l, oc_value *value, const char *layout) {
    const char *old = oc_value_layout(value);
    l->found[oc_value_id(value)] = layout;
    if (old && strcmp(old, either(layout, "")) == 0)
        return;
    oc_value_set_layout(value, either(layout, ""));
    oc_rewriter_commit(l->rewriter);
}

static const char *stated(const oc_value *value) {
    return if_fitting(oc_value_layout(value), value);
}

static void annotate_inputs(const layouts *l, const oc_graph *graph) {
    bool may_guess = !oc_graph_owner(graph);
    for (size_t i = 0; i < oc_graph_input_count(graph); i++) {
        oc_value *input = oc_graph_input(graph, i);
        if (oc_value_initializer(input))
            continue;
        int64_t rank = oc_value_rank(input);
        const char *layout = either(stated(input), l->expected[oc_value_id(input)]);
        if (!layout && may_guess && usual_layout(rank, false)) {
            layout = usual_layout(rank, rank == 3);
            oc_note(l->rewriter, "assuming that input '%s' is %s", oc_value_name(input), layout);
        }
        if (layout || oc_value_layout(input))
            annotate(l, input, layout);
        may_guess = false;
    }
}

static void annotate_graph(const layouts *l, const oc_graph *graph) {
    for (const oc_node *node = oc_graph_last_node(graph); node; node = oc_node_previous(node))
        expect_of_inputs(l, node);
    annotate_inputs(l, graph);
    for (const oc_value *stored = oc_graph_first_initializer(graph); stored;
         stored = oc_value_next_initializer(stored))
        l->found[oc_value_id(stored)] = stated(stored);
    OC_FOR_NODES(node, graph) {
        for (size_t i = 0; i < oc_node_output_count(node); i++) {
            oc_value *result = oc_node_output(node, i);
            if (!result)
                continue;
            const char *layout = either(derived(l, node, result), l->expected[oc_value_id(result)]);
            annotate(l, result,
                     either(layout, either(stated(result), guessed(node, oc_value_rank(result)))));
        }
    }
}

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    size_t count = oc_model_value_ids(model);
    layouts l = {rewriter, oc_scratch(rewriter, count, sizeof *l.expected),
                 oc_scratch(rewriter, count, sizeof *l.found)};
    /* A file has no place for annotations in a function. */
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        annotate_graph(&l, graph);
}

const oc_pass oc_infer_data_layouts = {
    OC_PASS_ABI,
    "InferDataLayouts",
    "Annotate the inputs and each result with its layout, such as NCHW",
    .run = run,
};
