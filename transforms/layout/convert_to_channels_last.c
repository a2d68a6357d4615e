/* ConvertToChannelsLast: runs the layers, and all around them that can, with channels last.
 *
 *     Relu(Conv(x, w))   ->   Transpose(Relu(channels_last.Conv(Transpose(x), w transposed)))
 *
 * The region to convert grows from the layers, as far as the axis maps of their neighbours allow.
 * Each node in it is rebuilt on its data in NHWC, with a Transpose back to the old layout. The next
 * node looks through that Transpose, so only those at the region's edge stay in use. */
#include "channels_last/channels_last.h"

typedef struct {
    oc_conversion conversion;
    size_t node_count;
    bool *is_met, *is_inside; /* by node; those that are only met lie at the edge */
    oc_axis_map **pending;
    size_t pending_count;
} region;

static const oc_converter *find_in(const oc_converter *table, const oc_node *node) {
    while (table->op_type && !oc_node_is(node, table->op_type))
        table++;
    return table->op_type ? table : NULL;
}

static const oc_converter *converter_of(const oc_node *node) {
    const oc_converter *found = find_in(oc_layer_converters, node);
    found = found ? found : find_in(oc_global_pool_converters, node);
    return found ? found : find_in(oc_reshaping_converters, node);
}

static bool is_layer(const oc_node *node) {
    return find_in(oc_layer_converters, node) && oc_value_rank(oc_node_input(node, 0)) != 2;
}

static bool map_images(oc_rewriter *rewriter, const oc_node *node, oc_axis_map *map) {
    if (!oc_is_editable(node) || !oc_map_axes(rewriter, node, map))
        return false;
    for (size_t i = 1; !is_layer(node) && i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && oc_value_rank(oc_node_output(node, i)) != map->result_rank)
            return false;
    return oc_has_image_rank(oc_node_output(node, 0)) &&
           (map->inputs[0].broadcasts || oc_has_image_rank(oc_node_input(node, 0)));
}

static oc_rearrangement to_nhwc(const oc_axis_map *map) {
    return (oc_rearrangement){{map->data_rank, oc_to_last(map->data_rank)},
                              {map->result_rank, oc_to_last(map->result_rank)}};
}

/* A second result needs a Transpose of its own, and so does a normalization's computed scale. An
 * Expand needs nodes to reorder computed sizes, or to add an axis. A Split is worth its Transposes.
 */
static bool adds_nodes(const oc_axis_map *map) {
    const oc_node *node = map->node;
    if (oc_is_elementwise(node) || oc_node_is(node, "Split"))
        return false;
    OC_FOR_OUTPUTS(output, node)
        if (output != oc_node_output(node, 0) && oc_value_use_count(output) > 0)
            return true;
    for (size_t i = 1; oc_node_class(node) == OC_NORMALIZATION && i < oc_node_input_count(node);
         i++)
        if (map->inputs[i].is_data && !oc_is_weight(oc_node_input(node, i)))
            return true;
    return oc_node_is(node, "Expand") &&
           (!oc_value_constant(oc_node_input(node, 1)) ||
            oc_value_rank(oc_node_input(node, 0)) != map->result_rank);
}

static const char *obstacle_of(const oc_conversion *conversion, const oc_axis_map *map) {
    const oc_converter *converter = converter_of(map->node);
    if (oc_graph_opset(oc_node_graph(map->node), "") < OC_FIRST_WITH_BROADCASTING)
        return "its opset is before 7; run UpgradeOpset first";
    if (oc_option_lists(conversion->rewriter, "never", oc_node_op_type(map->node)))
        return "it is listed under 'never'";
    if (converter)
        return converter->obstacle ? converter->obstacle(conversion, map->node) : NULL;
    const char *obstacle = oc_why_not_rearranged(map, to_nhwc(map));
    return !obstacle && adds_nodes(map) ? "moving it would add nodes" : obstacle;
}

static void meet(region *r, const oc_node *node) {
    if (!node || r->is_met[oc_node_id(node)])
        return;
    r->is_met[oc_node_id(node)] = true;
    oc_axis_map *map = oc_scratch(r->conversion.rewriter, 1, sizeof *map);
    if (!map_images(r->conversion.rewriter, node, map) || obstacle_of(&r->conversion, map))
        return;
    r->is_inside[oc_node_id(node)] = true;
    r->pending[r->pending_count++] = map;
}

/* Weights are permuted where they are read, as other readers may want them as they are. */
static void grow(region *r) {
    while (r->pending_count > 0) {
        const oc_axis_map *map = r->pending[--r->pending_count];
        for (size_t i = 0; i < oc_node_input_count(map->node); i++) {
            const oc_value *input = oc_node_input(map->node, i);
            if (map->inputs[i].is_data && oc_value_rank(input) == map->data_rank &&
                !oc_weight_quantizer(input))
                meet(r, oc_value_producer(input));
        }
        for (size_t i = 0; i < oc_node_output_count(map->node); i++)
            if (oc_node_output(map->node, i))
                OC_FOR_USES(use, oc_node_output(map->node, i))
                    meet(r, oc_use_node(use));
    }
}

static void find_region(region *r) {
    oc_rewriter *rewriter = r->conversion.rewriter;
    const oc_model *model = oc_rewriter_model(rewriter);
    r->node_count = oc_model_node_ids(model);
    r->is_met = oc_scratch(rewriter, r->node_count, sizeof(bool));
    r->is_inside = oc_scratch(rewriter, r->node_count, sizeof(bool));
    r->pending = oc_scratch(rewriter, r->node_count, sizeof(oc_axis_map *));
    OC_FOR_ALL_NODES(node, model)
        if (is_layer(node))
            meet(r, node);
    grow(r);
}

/* An anchor is a layer that changes nothing, for the region to grow from. A MaxPool would lose
 * NaN, and runtimes refuse either pool on an empty image. */
static bool anchor(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_input(node, 0);
    if (!oc_has_image_rank(data) || oc_value_dtype(data) != OC_FLOAT)
        return oc_decline(rewriter, "its input is no float32 image");
    for (int64_t axis = 1; axis < oc_value_rank(data); axis++)
        if (!oc_dim_less(oc_dim_of(0), oc_value_dim(data, axis)))
            return oc_decline(rewriter, "its image may be empty");
    if (!oc_may_round(rewriter, data, OC_SIGN_OF_ZERO))
        return false;
    oc_node *pool = OC_EMIT(rewriter, "AveragePool", data);
    oc_node_set_ints(pool, "kernel_shape", (size_t)oc_value_rank(data) - 2, (int64_t[]){1, 1});
    oc_node_set_input(node, 0, oc_with_datatype_of(oc_result(rewriter, pool), data));
    return true;
}

/* The region grows at once, so that one anchor serves all that it reaches. */
static bool anchor_if_listed(oc_rewriter *rewriter, oc_node *node) {
    region *r = oc_rewriter_state(rewriter);
    size_t id = oc_node_id(node);
    if (id >= r->node_count || r->is_met[id] ||
        !oc_option_lists(rewriter, "always", oc_node_op_type(node)))
        return false;
    meet(r, node);
    grow(r);
    return r->is_inside[id] && anchor(rewriter, node);
}

/* hls4ml broadcasts a constant against the data without its batch axis. */
static oc_value *without_batch_axis(oc_rewriter *rewriter, oc_value *operand, int64_t rank) {
    if (!oc_is_weight(operand) || oc_value_rank(operand) != rank ||
        !oc_dim_is(oc_value_dim(operand, 0), 1))
        return operand;
    const int64_t *dims =
        oc_fixed_sizes(rewriter, rank - 1, oc_type_dims(oc_value_type(operand)) + 1);
    return oc_reshaped(rewriter, operand, rank - 1, dims);
}

static bool convert_node(oc_rewriter *rewriter, oc_node *node) {
    region *r = oc_rewriter_state(rewriter);
    size_t id = oc_node_id(node);
    if (id >= r->node_count || !r->is_met[id])
        return false;
    r->is_met[id] = false;
    oc_axis_map map;
    if (!map_images(rewriter, node, &map))
        return is_layer(node) && oc_decline(rewriter, "its data is not known to have rank 3 or 4");
    const char *obstacle = obstacle_of(&r->conversion, &map);
    if (obstacle || !r->is_inside[id])
        return obstacle && !oc_node_is(node, "Transpose") && oc_decline(rewriter, "%s", obstacle);

    size_t count = oc_node_input_count(node);
    oc_value **inputs = oc_inputs_of(rewriter, node);
    for (size_t i = 0; i < count; i++)
        if (map.inputs[i].is_data)
            inputs[i] = oc_as_nhwc(&r->conversion, node, inputs[i], map.data_rank);
    for (size_t i = 1; i < count && oc_value_rank(inputs[0]) == map.data_rank; i++)
        if (map.inputs[i].is_data && map.inputs[i].broadcasts)
            inputs[i] = without_batch_axis(rewriter, inputs[i], map.data_rank);
    const oc_converter *converter = converter_of(node);
    oc_replace_with_nhwc(&r->conversion, node,
                         converter ? converter->emit(&r->conversion, node, inputs)
                                   : oc_emit_rearranged(&map, to_nhwc(&map), inputs));
    return true;
}

static bool has_layer_to_move(const oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (is_layer(node) && oc_is_editable(node))
            return true;
    return false;
}

/* Weights that are listed as inputs could not be permuted. */
static void prepare(oc_rewriter *rewriter) {
    oc_remove_static_inputs(rewriter, oc_option_bool(rewriter, "keep_defaults"));
    oc_apply_rules(
        rewriter, (const oc_rule[]){OC_RULE("Reshape", oc_gather_shuffled_channels), {0}}, 0, NULL);
}

static void declare_if_new(const oc_conversion *conversion, oc_value *value) {
    if (oc_value_id(value) >= conversion->first_new_value && !oc_value_is_output(value))
        oc_value_declare_inferred(value);
}

/* qonnx and hls4ml look up the shape of every value. */
static void declare_new_values(const oc_conversion *conversion) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(conversion->rewriter)) {
        OC_FOR_INPUTS(input, node)
            declare_if_new(conversion, input);
        OC_FOR_OUTPUTS(output, node)
            declare_if_new(conversion, output);
    }
}

static void run(oc_rewriter *rewriter) {
    const oc_model *model = oc_rewriter_model(rewriter);
    region r = {{rewriter, oc_table_new(rewriter), oc_table_new(rewriter),
                 oc_model_value_ids(model), oc_option_bool(rewriter, "keep_pools"),
                 oc_option_bool(rewriter, "widen_pools")}};
    if (has_layer_to_move(model))
        prepare(rewriter);
    /* Beside a moved layer, a Resize or the like may have its channels last already. */
    if (oc_option_is_set(rewriter, "always") && !oc_has_moved_layer(model)) {
        find_region(&r);
        oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", anchor_if_listed), {0}}, 0, &r);
    }
    find_region(&r);
    oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", convert_node), {0}}, 0, &r);
    if (oc_option_bool(rewriter, "make_input_channels_last") && !oc_rewriter_has_failed(rewriter))
        oc_make_inputs_channels_last(&r.conversion);
    oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", oc_absorb_transpose), {0}}, 0,
                   &r.conversion);
    if (oc_rewriter_has_failed(rewriter))
        return;
    if (oc_option_bool(rewriter, "make_output_channels_last"))
        oc_make_outputs_channels_last(&r.conversion);
    declare_new_values(&r.conversion);
}

const oc_pass oc_convert_to_channels_last = {
    OC_PASS_ABI,
    "ConvertToChannelsLast",
    "Move convolutions, pools and what lies between them to qonnx's channels-last layout",
    (const oc_option[]){
        {"make_input_channels_last", OC_OPTION_BOOL, "false",
         "take images with their channels last, and drop the Transpose at the start"},
        {"make_output_channels_last", OC_OPTION_BOOL, "false",
         "give images with their channels last, and drop the Transpose at the end"},
        {"keep_pools", OC_OPTION_BOOL, "false",
         "keep AveragePool and uneven MaxPool as pools, which hls4ml takes and qonnx does not"},
        {"widen_pools", OC_OPTION_BOOL, "false", "write a 1-D pool as a 2-D pool of one row"},
        {"always", OC_OPTION_OPERATORS, NULL,
         "operators, such as Resize, to move even with no layer near; an AveragePool that "
         "changes nothing then marks the layout"},
        {"never", OC_OPTION_OPERATORS, NULL, "operators to leave as they are, between Transposes"},
        {"keep_defaults", OC_OPTION_BOOL, "true",
         "freeze inputs with an initializer only if the exporter listed its weights as inputs"},
        {0},
    },
    .run = run,
};
