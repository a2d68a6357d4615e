#include "rebatch.h"

#include "onnxclean/naming.h"

static int64_t batch_axis(const oc_batch *batch, const oc_value *value) {
    return value && oc_value_id(value) < batch->value_count ? batch->axes[oc_value_id(value)]
                                                            : OC_NO_AXIS;
}

/* Whether each sample of the result, on `axis`, needs no more of this input than its own part. */
static bool suits_batch(const oc_batch *batch, const oc_axis_map *map, size_t index, int64_t axis) {
    const oc_value *input = oc_node_input(map->node, index);
    int64_t own = oc_source_axis(map, index, axis);
    bool is_mixed = own == OC_NO_AXIS || map->inputs[index].links[own].is_mixed;
    if (batch_axis(batch, input) == OC_NO_AXIS)
        return is_mixed ||
               (map->inputs[index].broadcasts && oc_dim_is(oc_value_dim(input, own), 1));
    return batch_axis(batch, input) == own && !is_mixed &&
           oc_dim_equal(oc_value_dim(input, own), oc_value_dim(oc_node_output(map->node, 0), axis));
}

static int64_t linked_axis(const oc_batch *batch, const oc_axis_map *map) {
    int64_t axis = OC_NO_AXIS;
    for (size_t i = 0; i < oc_node_input_count(map->node); i++)
        if (batch_axis(batch, oc_node_input(map->node, i)) != OC_NO_AXIS)
            axis = map->inputs[i].links[batch_axis(batch, oc_node_input(map->node, i))].to;
    for (size_t i = 0; axis != OC_NO_AXIS && i < oc_node_input_count(map->node); i++)
        if (!suits_batch(batch, map, i, axis))
            return OC_NO_AXIS;
    return axis;
}

static oc_dim count_before(const oc_value *value, int64_t axis) {
    return oc_dim_product(oc_type_dims(oc_value_type(value)), axis);
}

/* In a new shape the samples stay apart on an axis that has as many elements before it, even if
 * that is merged with others. A Flatten leaves no choice. */
static int64_t reshaped_axis(const oc_batch *batch, const oc_axis_map *map) {
    const oc_value *data = oc_node_input(map->node, 0), *result = oc_node_output(map->node, 0);
    int64_t from = batch_axis(batch, data);
    bool flattens = map->args && map->args->kind == OC_ARG_FIRST_AXIS;
    for (int64_t axis = 0; from != OC_NO_AXIS && axis < map->result_rank; axis++)
        if ((!flattens || axis == (from >= map->args->axes.items[0])) &&
            oc_dim_equal(count_before(result, axis), count_before(data, from)) &&
            oc_dim_is(oc_dim_mod(oc_value_dim(result, axis), oc_dim_of(batch->old_size)), 0))
            return axis;
    return OC_NO_AXIS;
}

/* Every size that is known is spelled out, as a 0 or a -1 may have stood for the old batch. */
static bool plan_sizes(oc_batch *batch, const oc_axis_map *map, oc_node *node, size_t input,
                       int64_t axis) {
    oc_ints sizes;
    if (!oc_read_ints(batch->rewriter, node, input, NULL, &sizes) || !sizes.is_given)
        return false;
    int64_t first = map->result_rank - (int64_t)sizes.count;
    bool broadcasts = map->inputs[0].broadcasts;
    if (broadcasts && (axis < first || sizes.items[axis - first] == 1))
        return true;
    for (int64_t i = first; !broadcasts && i < map->result_rank; i++) {
        oc_dim size = oc_value_dim(oc_node_output(node, 0), i);
        if (i == axis)
            size = oc_dim_mul(oc_dim_floor_div(size, oc_dim_of(batch->old_size)),
                              oc_dim_of(batch->new_size));
        if (!oc_dim_is_number(size, &sizes.items[i - first]) && sizes.items[i - first] == 0 &&
            (i == axis) != (i == batch_axis(batch, oc_node_input(node, 0))))
            return false;
    }
    if (broadcasts)
        sizes.items[axis - first] = 1;
    oc_new_sizes *edit = oc_scratch(batch->rewriter, 1, sizeof *edit);
    *edit = (oc_new_sizes){node, input, sizes, axis - first, broadcasts, batch->edits};
    batch->edits = edit;
    return true;
}

/* OC_NO_AXIS unless the node is known to keep the samples apart, with the edits that this adds. */
static int64_t batch_axis_of_results(oc_batch *batch, oc_node *node) {
    oc_axis_map map;
    if (!oc_map_axes(batch->rewriter, node, &map))
        return OC_NO_AXIS;
    int64_t axis = (map.freedom == OC_RESHAPES ? reshaped_axis : linked_axis)(batch, &map);
    for (size_t i = 1; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_rank(oc_node_output(node, i)) != map.result_rank)
            return OC_NO_AXIS;
    for (const oc_axis_arg *arg = map.args; arg && axis != OC_NO_AXIS; arg = arg->next)
        if (arg->kind == OC_ARG_SIZES && !plan_sizes(batch, &map, node, arg->input, axis))
            return OC_NO_AXIS;
    return axis;
}

static bool is_batched_like(const oc_value *input, oc_dim size) {
    return !oc_value_initializer(input) && oc_value_rank(input) > 0 &&
           oc_dim_equal(oc_value_dim(input, 0), size);
}

static bool reads_batch(const oc_batch *batch, const oc_node *node) {
    for (oc_value **read = oc_reads_of(batch->rewriter, node); *read; read++)
        if (batch_axis(batch, *read) != OC_NO_AXIS)
            return true;
    return false;
}

static bool measures_fixed_sizes(const oc_node *node) {
    return (oc_node_is(node, "Shape") || oc_node_is(node, "Size")) && !oc_node_is_kept(node) &&
           oc_value_constant(oc_node_output(node, 0));
}

static const char *advice(const oc_graph *graph) {
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (oc_value_initializer(input))
            return "; some inputs have an initializer, so try RemoveStaticGraphInputs first";
    return "";
}

static bool follow_node(oc_batch *batch, oc_node *node) {
    int64_t axis = batch_axis_of_results(batch, node);
    if (axis == OC_NO_AXIS)
        return oc_rewriter_fail(batch->rewriter, OC_ERROR_MODEL,
                                "%s is not known to keep the samples of a batch apart%s",
                                oc_node_describe(node), advice(oc_node_graph(node)));
    if (batch->edits && batch->edits->node == node && oc_node_is_kept(node))
        return oc_rewriter_fail(batch->rewriter, OC_ERROR_USAGE,
                                "%s is to be kept, but states the batch size",
                                oc_node_describe(node));
    OC_FOR_OUTPUTS(output, node)
        batch->axes[oc_value_id(output)] = axis;
    return true;
}

static bool follow_graph(oc_batch *batch, const oc_graph *graph) {
    for (size_t id = 0; id < batch->value_count; id++)
        batch->axes[id] = OC_NO_AXIS;
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (is_batched_like(input, oc_dim_of(batch->old_size)))
            batch->axes[oc_value_id(input)] = 0;
    OC_FOR_NODES(node, graph)
        if (reads_batch(batch, node) && !measures_fixed_sizes(node) && !follow_node(batch, node))
            return false;
    OC_FOR_GRAPH_OUTPUTS(output, graph)
        if (batch_axis(batch, output) > 0)
            return oc_rewriter_fail(batch->rewriter, OC_ERROR_MODEL,
                                    "output '%s' does not have the batch on axis 0",
                                    oc_value_name(output));
    return true;
}

/* What is computed from a size must go on seeing the old one. */
static void pin_sizes(const oc_batch *batch, const oc_graph *graph) {
    OC_FOR_NODES(node, graph) {
        if (!measures_fixed_sizes(node) || !reads_batch(batch, node))
            continue;
        oc_value *sizes = oc_node_output(node, 0);
        oc_rewriter_move_to(batch->rewriter, node);
        oc_replace(batch->rewriter, sizes,
                   oc_constant(batch->rewriter, "sizes", oc_value_constant(sizes)));
    }
}

bool oc_plan_batch(oc_batch *batch, oc_rewriter *rewriter, const oc_graph *graph, int64_t old_size,
                   int64_t new_size) {
    size_t ids = oc_model_value_ids(oc_graph_model(graph));
    *batch =
        (oc_batch){rewriter, old_size, new_size, oc_scratch(rewriter, ids, sizeof(int64_t)), ids};
    if (old_size == 0)
        return oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "the batch size is fixed at 0");
    return follow_graph(batch, graph);
}

void oc_apply_batch(const oc_batch *batch, const oc_graph *graph, oc_dim size) {
    pin_sizes(batch, graph);
    for (const oc_new_sizes *edit = batch->edits; edit; edit = edit->next) {
        oc_rewriter_move_to(batch->rewriter, edit->node);
        oc_node_set_input(
            edit->node, edit->input,
            oc_constant_ints(batch->rewriter, "sizes", edit->sizes.count, edit->sizes.items));
    }
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (batch_axis(batch, input) == 0)
            oc_value_rebatch_input(input, size);
}

void oc_declare_anew(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    if (!oc_infer_or_fail(rewriter))
        return;
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(model)); *value; value++)
        if (oc_value_producer(*value) && oc_value_declared_type(*value))
            oc_value_declare_inferred(*value);
}
