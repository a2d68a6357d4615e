/* ConstantsToNodes and its inverse, ConstantsToInitializers. Each constant keeps its name.
 *
 *     <float w = {2}> Mul(x, w)   <->   w = Constant <value = float {2}> (); Mul(x, w)
 *
 * CopyConstantOutputs and CopySharedOutputs are for importers that write an output only if a node
 * makes it. */
#include "onnxclean/match.h"

static bool is_wanted_as_node(const oc_rewriter *rewriter, const oc_value *value) {
    bool is_wanted = !oc_option_is_set(rewriter, "operators");
    OC_FOR_USES(use, value) {
        const oc_node *reader = oc_use_node(use);
        is_wanted |= reader && oc_option_lists(rewriter, "operators", oc_node_op_type(reader));
    }
    return is_wanted && !oc_value_is_input(value) && oc_value_use_count(value) > 0;
}

static void move_to_node(oc_rewriter *rewriter, oc_value *value, oc_node *before) {
    oc_graph *graph = oc_value_graph(value);
    if (!oc_operator_exists(graph, "Constant", oc_value_dtype(value))) {
        oc_decline(rewriter, "'%s' is of %s, which no Constant of the model's opset can be",
                   oc_value_name(value), oc_dtype_name(oc_value_dtype(value)));
        return;
    }
    oc_node *constant = oc_graph_add_node(graph, before, "", "Constant", 0, NULL, 1);
    oc_node_set_tensor(constant, "value", oc_value_initializer(value));
    oc_replace(rewriter, value, oc_node_output(constant, 0));
    oc_rewriter_commit(rewriter);
}

/* The constants of a function are saved as nodes anyway. */
static void move_to_nodes(oc_rewriter *rewriter) {
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(oc_rewriter_model(rewriter))) {
        oc_node *first = oc_graph_first_node(graph);
        OC_FOR_INITIALIZERS(value, graph)
            if (is_wanted_as_node(rewriter, value))
                move_to_node(rewriter, value, first);
    }
}

static bool move_to_initializer(oc_rewriter *rewriter, oc_node *node) {
    oc_value *value = oc_node_output(node, 0);
    if (oc_graph_is_function(oc_node_graph(node)) || !oc_value_constant(value))
        return false;
    return oc_remove_unused_node(rewriter, node) ||
           oc_replace(rewriter, value, oc_constant(rewriter, "value", oc_value_constant(value)));
}

static bool is_earlier_output(const oc_graph *graph, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (oc_graph_output(graph, i) == oc_graph_output(graph, index))
            return true;
    return false;
}

static void copy_shared_outputs(oc_rewriter *rewriter) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    for (size_t i = 0; i < oc_graph_output_count(graph) && oc_graph_opset(graph, "") > 0; i++) {
        oc_value *value = oc_graph_output(graph, i);
        if (!oc_value_is_input(value) && !is_earlier_output(graph, i))
            continue;
        oc_graph_separate_output(graph, i,
                                 oc_scratch_format(rewriter, "%s_out", oc_value_name(value)));
        oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_copy_shared_outputs = {
    OC_PASS_ABI,
    "CopySharedOutputs",
    "Have an Identity make each output that is an input or is listed twice, under a new name",
    .run = copy_shared_outputs,
};

static void copy_constant_outputs(oc_rewriter *rewriter) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    OC_FOR_GRAPH_OUTPUTS(value, graph) {
        const oc_tensor *tensor = oc_value_initializer(value);
        if (!tensor || oc_tensor_count(tensor) == 0 || oc_value_is_input(value) ||
            oc_graph_opset(graph, "") == 0)
            continue;
        oc_node *copy =
            oc_graph_add_node(graph, oc_graph_first_node(graph), "", "Identity", 1, &value, 1);
        oc_replace(rewriter, value, oc_node_output(copy, 0));
        /* Its other readers may need a stored constant. */
        oc_value_redirect_readers(oc_node_output(copy, 0), value);
        oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_copy_constant_outputs = {
    OC_PASS_ABI,
    "CopyConstantOutputs",
    "Have an Identity make each output that is an initializer",
    .run = copy_constant_outputs,
};

const oc_pass oc_constants_to_nodes = {
    OC_PASS_ABI,
    "ConstantsToNodes",
    "Make a Constant node of each initializer that is no input",
    (const oc_option[]){
        {"operators", OC_OPTION_OPERATORS, NULL, "only those that a node of these types reads"},
        {0},
    },
    .run = move_to_nodes,
};

const oc_pass oc_constants_to_initializers = {
    OC_PASS_ABI,
    "ConstantsToInitializers",
    "Make an initializer of each Constant node, and fold nothing else",
    .rules = (const oc_rule[]){{"Constant", move_to_initializer}, {0}},
};
