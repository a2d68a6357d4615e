/* GiveUniqueParameterTensors: gives each reader of a shared initializer a copy of its own.
 *
 *     Mul(a, w), Mul(b, w)   ->   Mul(a, w), Mul(b, w_1) */
#include "onnxclean/match.h"

static oc_value *copy_for(const oc_node *node, const oc_value *value) {
    static const char *const keys[] = {"finn_datatype", "tensor_layout", "tensor_sparsity",
                                       "SCALE_TENSOR", "ZERO_POINT_TENSOR"};
    oc_value *copy = oc_graph_add_initializer(oc_node_graph(node), oc_value_name(value),
                                              oc_value_initializer(value));
    if (oc_value_declared_type(value))
        oc_value_declare_inferred(copy);
    for (size_t i = 0; i < OC_COUNT(keys); i++)
        oc_value_set_annotation(copy, keys[i], oc_value_annotation(value, keys[i]));
    return copy;
}

static bool gets_copies(const oc_rewriter *rewriter, const oc_node *node) {
    return !oc_node_is_kept(node) &&
           oc_option_selects(rewriter, "operators", oc_node_op_type(node));
}

/* The default of an input is no constant, as all its readers must see an override. */
static void take_parameters(oc_rewriter *rewriter, oc_node *node, bool *is_taken) {
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!input || !oc_value_initializer(input) || !oc_value_constant(input))
            continue;
        if (is_taken[oc_value_id(input)] && gets_copies(rewriter, node)) {
            oc_node_set_input(node, i, copy_for(node, input));
            oc_rewriter_commit(rewriter);
        }
        is_taken[oc_value_id(input)] = true;
    }
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    bool *is_taken = oc_scratch(rewriter, oc_model_value_ids(model), sizeof *is_taken);
    OC_FOR_ALL_NODES(node, model)
        if (!gets_copies(rewriter, node))
            take_parameters(rewriter, node, is_taken);
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model))
        OC_FOR_NODES(node, graph)
            take_parameters(rewriter, node, is_taken);
}

const oc_pass oc_give_unique_parameter_tensors = {
    OC_PASS_ABI,
    "GiveUniqueParameterTensors",
    "Give each reader of a shared initializer a copy of its own",
    (const oc_option[]){
        {"operators", OC_OPTION_OPERATORS, NULL, "only the readers of these types"},
        {0},
    },
    .run = run,
};
