/* ConvertToChannelsLast: runs the layers, and all that can follow them, with channels last.
 *
 *     Relu(Conv(x, w))   ->   Transpose(Relu(channels_last.Conv(Transpose(x), w transposed)))
 *
 * The region to move is flooded from the layers. Each node in it is then rebuilt on the twins of
 * its inputs, with a bridge back to the old layout. The next node looks through that bridge, so
 * only those at the region's edge stay in use. */
#include "channels_last/channels_last.h"
#include "onnxclean/match.h"
#include "onnxclean/rewrite.h"

extern const oc_pass oc_remove_static_graph_inputs;

typedef struct {
    oc_layout layout;
    size_t node_count;
    bool *is_met;            /* by node */
    const oc_mover **movers; /* by node, for those of the region */
    oc_node **pending;
    size_t pending_count;
    const char **obstacles; /* by node, for those at its edge */
} region;

static const oc_mover *find_in(const oc_mover *movers, const oc_node *node, const char *domain) {
    for (; movers->op_type; movers++)
        if (domain ? oc_node_is_in(node, domain, movers->op_type)
                   : oc_node_is(node, movers->op_type))
            return movers;
    return NULL;
}

static const oc_mover *mover_of(const oc_node *node) {
    const oc_mover *const tables[] = {oc_layer_movers, oc_global_pool_movers, oc_axis_movers,
                                      oc_reshaping_movers};
    if (oc_is_elementwise(node))
        return &oc_elementwise_mover;
    for (size_t i = 0; i < OC_COUNT(tables); i++)
        if (find_in(tables[i], node, NULL))
            return find_in(tables[i], node, NULL);
    return find_in(oc_qonnx_movers, node, OC_QONNX);
}

static size_t data_count(const oc_mover *mover, const oc_node *node) {
    size_t count = oc_node_input_count(node);
    return mover->data_inputs < count ? mover->data_inputs : count;
}

/* Elementwise operands broadcast to the rank of the result. */
static int64_t data_rank(const oc_mover *mover, const oc_node *node) {
    return oc_value_rank(mover == &oc_elementwise_mover ? oc_node_output(node, 0)
                                                        : oc_node_input(node, 0));
}

static bool works_on_images(const oc_mover *mover, const oc_node *node) {
    if (!oc_node_input(node, 0) || !oc_node_output(node, 0))
        return false;
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i) && !oc_has_image_rank(oc_node_output(node, i)) &&
            !(i > 0 && oc_node_is(node, "BatchNormalization")))
            return false;
    int64_t rank = data_rank(mover, node);
    for (size_t i = 0; i < data_count(mover, node); i++) {
        const oc_value *input = oc_node_input(node, i);
        int64_t lowest = mover == &oc_elementwise_mover ? 0 : rank;
        if (input && (oc_value_rank(input) < lowest || oc_value_rank(input) > rank))
            return false;
    }
    return mover == &oc_elementwise_mover || oc_has_image_rank(oc_node_input(node, 0));
}

static const char *obstacle_of(const oc_layout *layout, const oc_mover *mover,
                               const oc_node *node) {
    if (!works_on_images(mover, node))
        return "its data is not known to have rank 3 or 4";
    if (oc_graph_opset(oc_node_graph(node), "") < OC_FIRST_WITH_BROADCASTING)
        return "its opset is before 7; run UpgradeOpset first";
    return mover->obstacle ? mover->obstacle(layout, node) : NULL;
}

static void meet(region *r, oc_node *node) {
    if (!node || r->is_met[oc_node_id(node)])
        return;
    size_t id = oc_node_id(node);
    r->is_met[id] = true;
    const oc_mover *mover = oc_is_editable(node) ? mover_of(node) : NULL;
    r->obstacles[id] = mover ? obstacle_of(&r->layout, mover, node) : NULL;
    if (!mover || r->obstacles[id])
        return;
    r->movers[id] = mover;
    r->pending[r->pending_count++] = node;
}

/* Weights are permuted where they are read, as other readers may want them as they are. */
static void spread_from(region *r, const oc_node *node) {
    const oc_mover *mover = r->movers[oc_node_id(node)];
    for (size_t i = 0; i < data_count(mover, node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (input && oc_value_rank(input) == data_rank(mover, node) && !oc_weight_quantizer(input))
            meet(r, oc_value_producer(input));
    }
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            OC_FOR_USES(use, oc_node_output(node, i))
                meet(r, oc_use_node(use));
}

static bool is_layer(const oc_node *node) {
    return find_in(oc_layer_movers, node, NULL) && oc_value_rank(oc_node_input(node, 0)) != 2;
}

static void spread(region *r) {
    while (r->pending_count > 0)
        spread_from(r, r->pending[--r->pending_count]);
}

static void flood(region *r) {
    oc_rewriter *rewriter = r->layout.rewriter;
    const oc_model *model = oc_rewriter_model(rewriter);
    r->node_count = oc_model_node_ids(model);
    r->is_met = oc_scratch(rewriter, r->node_count, sizeof(bool));
    r->movers = oc_scratch(rewriter, r->node_count, sizeof(const oc_mover *));
    r->obstacles = oc_scratch(rewriter, r->node_count, sizeof(const char *));
    r->pending = oc_scratch(rewriter, r->node_count, sizeof(oc_node *));
    OC_FOR_ALL_NODES(node, model)
        if (is_layer(node))
            meet(r, node);
    spread(r);
}

/* An anchor is a layer that changes nothing, for the region to spread from. A MaxPool would lose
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

/* The region spreads at once, so that one anchor serves all that it reaches. */
static bool anchor_if_listed(oc_rewriter *rewriter, oc_node *node) {
    region *r = oc_rewriter_state(rewriter);
    size_t id = oc_node_id(node);
    if (id >= r->node_count || r->is_met[id] ||
        !oc_option_lists(rewriter, "always", oc_node_op_type(node)))
        return false;
    meet(r, node);
    spread(r);
    return r->movers[id] && anchor(rewriter, node);
}

static bool needs_channels_first(const oc_node *node) {
    static const char *const op_types[] = {
        "ConvInteger", "ConvTranspose", "GroupNormalization", "InstanceNormalization",
        "LRN",         "LpPool",        "QLinearConv",        NULL,
    };
    return oc_node_is_any(node, op_types);
}

static bool move_node(oc_rewriter *rewriter, oc_node *node) {
    region *r = oc_rewriter_state(rewriter);
    size_t id = oc_node_id(node);
    if (id >= r->node_count || !r->is_met[id])
        return false;
    r->is_met[id] = false;
    const oc_mover *mover = r->movers[id];
    const char *obstacle = mover ? obstacle_of(&r->layout, mover, node) : r->obstacles[id];
    if (obstacle && (is_layer(node) || works_on_images(mover_of(node), node)))
        return oc_decline(rewriter, "%s", obstacle);
    if (!mover || obstacle)
        return needs_channels_first(node) && oc_decline(rewriter, "it has no channels-last form");
    oc_value **inputs = oc_scratch(rewriter, oc_node_input_count(node), sizeof(oc_value *));
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        inputs[i] = oc_node_input(node, i);
        if (inputs[i] && i < mover->data_inputs)
            inputs[i] = oc_twin(&r->layout, node, inputs[i], data_rank(mover, node));
    }
    oc_replace_with_twins(&r->layout, node, mover->emit(&r->layout, node, inputs));
    return true;
}

static bool absorb_bridge(oc_rewriter *rewriter, oc_node *node) {
    return oc_absorb_bridge(oc_rewriter_state(rewriter), node);
}

static bool has_layer_to_move(const oc_model *model) {
    OC_FOR_ALL_NODES(node, model)
        if (is_layer(node) && oc_is_editable(node))
            return true;
    return false;
}

/* Weights that are listed as inputs could not be permuted. */
static void prepare(oc_rewriter *rewriter) {
    oc_remove_static_graph_inputs.run(rewriter);
    oc_apply_rules(
        rewriter, (const oc_rule[]){OC_RULE("Reshape", oc_gather_shuffled_channels), {0}}, 0, NULL);
}

static void declare_if_new(const oc_layout *layout, oc_value *value) {
    if (value && oc_value_id(value) >= layout->first_new_value && !oc_value_is_output(value))
        oc_value_declare_inferred(value);
}

/* qonnx and hls4ml look up the shape of every value. */
static void declare_new_values(const oc_layout *layout) {
    OC_FOR_ALL_NODES(node, oc_rewriter_model(layout->rewriter)) {
        for (size_t i = 0; i < oc_node_input_count(node); i++)
            declare_if_new(layout, oc_node_input(node, i));
        for (size_t i = 0; i < oc_node_output_count(node); i++)
            declare_if_new(layout, oc_node_output(node, i));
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
        flood(&r);
        oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", anchor_if_listed), {0}}, 0, &r);
    }
    flood(&r);
    oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", move_node), {0}}, 0, &r);
    if (oc_option_bool(rewriter, "make_input_channels_last") && !oc_rewriter_has_failed(rewriter))
        oc_make_inputs_channels_last(&r.layout);
    oc_apply_rules(rewriter, (const oc_rule[]){OC_RULE("*", absorb_bridge), {0}}, 0, &r.layout);
    if (oc_rewriter_has_failed(rewriter))
        return;
    if (oc_option_bool(rewriter, "make_output_channels_last"))
        oc_make_outputs_channels_last(&r.layout);
    declare_new_values(&r.layout);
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
        {"keep_defaults", OC_OPTION_BOOL, "true",
         "freeze inputs with an initializer only if the exporter listed its weights as inputs"},
        {0},
    },
    .run = run,
};
