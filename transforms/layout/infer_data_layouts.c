/* Annotates the inputs, and the result of every node, with what their axes mean.
 *
 *     x -> Transpose(0,3,1,2) -> Conv -> y   ->   x -NHWC-> Transpose -NCHW-> Conv -NCHW-> y
 *
 * Some operators fix a layout. That is first carried back towards the inputs as what is expected
 * of each value, and then layouts go forward. Only what neither reaches is guessed from its rank.
 */
#include "onnxclean/axes.h"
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

/* A foreign node, or one of unknown ranks, is taken to keep the axes of its first input. */
static bool seems_to_keep_axes(const oc_node *node, const oc_value *result) {
    const oc_value *input = oc_node_input(node, 0);
    return input && oc_value_rank(input) == oc_value_rank(result) && !oc_node_function(node) &&
           (!oc_node_version(node) || oc_is_elementwise(node));
}

/* The layout that the operator itself gives to its data and its results. */
static const char *fixed_layout(const oc_axis_map *map) {
    return map->channel_axis > 0 ? usual_layout(map->result_rank, map->channel_axis > 1) : NULL;
}

/* Carries a layout from an input to the result, or back. An axis of size 1 that the node inserts or
 * removes gets an 'x', and any other without a letter leaves the layout unknown. */
static const char *carried(const oc_axis_map *map, size_t index, const char *layout,
                           bool forwards) {
    const oc_value *input = oc_node_input(map->node, index);
    bool moves_axes = map->freedom > OC_RESHAPES && !map->inputs[index].broadcasts;
    if (!layout || !map->inputs[index].is_data ||
        (!moves_axes && oc_value_rank(input) != map->result_rank))
        return NULL;
    const oc_value *target = forwards ? oc_node_output(map->node, 0) : input;
    char *letters = oc_scratch(map->rewriter, (size_t)oc_value_rank(target) + 1, 1);
    for (int64_t axis = 0; axis < oc_value_rank(target); axis++) {
        int64_t other =
            forwards ? oc_source_axis(map, index, axis) : map->inputs[index].links[axis].to;
        if (other == OC_NO_AXIS && !(moves_axes && oc_dim_is(oc_value_dim(target, axis), 1)))
            return NULL;
        letters[axis] = other == OC_NO_AXIS ? 'x' : layout[other];
    }
    return *letters ? letters : NULL;
}

static void expect_of_inputs(const layouts *l, const oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    const char *of_result = result ? l->expected[oc_value_id(result)] : NULL;
    oc_axis_map map;
    bool has_map = oc_map_axes(l->rewriter, node, &map);
    for (size_t i = 0; result && i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        const char *layout = NULL;
        if (has_map && map.inputs[i].is_data)
            layout = either(fixed_layout(&map), carried(&map, i, of_result, false));
        else if (!has_map && i == 0 && seems_to_keep_axes(node, result))
            layout = of_result;
        if (layout && if_fitting(layout, input))
            l->expected[oc_value_id(input)] = layout;
    }
}

/* What follows for a result from its operator and its operands. */
static const char *derived(const layouts *l, const oc_node *node, const oc_value *result) {
    const char *first = found(l, oc_node_input(node, 0));
    oc_axis_map map;
    if (!oc_map_axes(l->rewriter, node, &map))
        return seems_to_keep_axes(node, result) ? first : NULL;
    const char *layout = fixed_layout(&map);
    /* An operand that agrees on the channels knows better what the other axes are. */
    if (layout && if_fitting(first, result) && strcspn(first, "C") == strcspn(layout, "C"))
        layout = first;
    for (size_t i = 0; !layout && i < oc_node_input_count(node); i++)
        layout = carried(&map, i, found(l, oc_node_input(node, i)), true);
    return if_fitting(layout, result);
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
    OC_FOR_GRAPH_INPUTS(input, graph) {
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
    OC_FOR_INITIALIZERS(stored, graph)
        l->found[oc_value_id(stored)] = stated(stored);
    OC_FOR_NODES(node, graph) {
        OC_FOR_OUTPUTS(result, node) {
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
