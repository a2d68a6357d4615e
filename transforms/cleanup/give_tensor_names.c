/* GiveReadableTensorNames names values after their nodes, and GiveUniqueTensorNames numbers them.
 *
 *     y = Relu(Conv(x, w))   ->   global_out = Relu(Conv_0_out0 = Conv(global_in, Conv_0_param0))
 *                            ->   tensor_3 = Relu(tensor_1 = Conv(tensor_2, tensor_0)) */
#include "onnxclean/naming.h"

/* A shared initializer goes by its last reader, but not by one in a subgraph if it has another. */
static void name_after_node(oc_rewriter *rewriter, const oc_node *node, const char **wanted) {
    const char *stem = *oc_node_name(node) ? oc_node_name(node) : oc_node_op_type(node);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            wanted[oc_value_id(oc_node_output(node, i))] =
                oc_scratch_format(rewriter, "%s_out%zu", stem, i);
    if (oc_node_output(node, 0) && oc_option_bool(rewriter, "as_nodes"))
        wanted[oc_value_id(oc_node_output(node, 0))] = stem;
    size_t parameters = 0;
    OC_FOR_INPUTS(input, node) {
        if (!oc_value_initializer(input))
            continue;
        if (oc_value_graph(input) == oc_node_graph(node) || !wanted[oc_value_id(input)])
            wanted[oc_value_id(input)] =
                oc_scratch_format(rewriter, "%s_param%zu", stem, parameters);
        parameters++;
    }
}

static const char *port_name(oc_rewriter *rewriter, const char *stem, size_t index) {
    return index == 0 ? stem : oc_scratch_format(rewriter, "%s_%zu", stem, index);
}

static void give_readable_names(oc_rewriter *rewriter) {
    oc_graph *root = oc_model_graph(oc_rewriter_model(rewriter));
    const char **wanted = oc_no_names(rewriter);
    OC_FOR_GRAPHS_WITHIN(graph, root)
        OC_FOR_NODES(node, graph)
            name_after_node(rewriter, node, wanted);
    for (size_t i = 0; i < oc_graph_input_count(root); i++)
        wanted[oc_value_id(oc_graph_input(root, i))] = port_name(rewriter, "global_in", i);
    for (size_t i = oc_graph_output_count(root); !oc_option_bool(rewriter, "as_nodes") && i-- > 0;)
        wanted[oc_value_id(oc_graph_output(root, i))] = port_name(rewriter, "global_out", i);
    oc_rename_values(rewriter, oc_list_values(rewriter, root), wanted);
}

/* The inputs and outputs of the model take the last numbers. */
static void give_unique_names(oc_rewriter *rewriter) {
    oc_graph *root = oc_model_graph(oc_rewriter_model(rewriter));
    oc_value **values = oc_list_values(rewriter, root);
    const char **wanted = oc_no_names(rewriter);
    size_t count = 0, ports = 0;
    for (; values[count]; count++)
        ports += oc_value_graph(values[count]) == root &&
                 (oc_value_is_input(values[count]) || oc_value_is_output(values[count]));
    for (size_t i = 0; i < count; i++)
        wanted[oc_value_id(values[(ports + i) % count])] =
            oc_scratch_format(rewriter, "tensor_%zu", i);
    oc_rename_values(rewriter, values, wanted);
}

const oc_pass oc_give_readable_tensor_names = {
    OC_PASS_ABI,
    "GiveReadableTensorNames",
    "Name values after their nodes: Conv_0_out0, Conv_0_param0, global_in, global_out",
    (const oc_option[]){
        {"as_nodes", OC_OPTION_BOOL, "false",
         "name a node's first result Conv_0, even if it is an output"},
        {0},
    },
    .run = give_readable_names,
};

const oc_pass oc_give_unique_tensor_names = {
    OC_PASS_ABI,
    "GiveUniqueTensorNames",
    "Number the values: tensor_0, tensor_1",
    .run = give_unique_names,
};
