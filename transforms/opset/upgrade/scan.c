/* Scan-8 ran once for each entry of a batch axis. From opset 9 that is a Scan around a Scan. */
#include "upgrade.h"

static bool runs_whole_sequences(const oc_node *node) {
    const oc_value *lengths = oc_node_input(node, 0);
    if (!lengths)
        return true;
    const oc_tensor *known = oc_value_constant(lengths);
    oc_dim whole = oc_value_dim(oc_node_input(node, oc_node_input_count(node) - 1), 1);
    for (int64_t i = 0; known && i < oc_tensor_count(known); i++)
        if (!oc_dim_is(whole, oc_tensor_int(known, i)))
            return false;
    return known != NULL;
}

static const oc_type *entry_type(oc_model *model, const oc_value *batch) {
    int64_t rank = batch ? oc_value_rank(batch) : OC_UNKNOWN_RANK;
    if (rank < 1)
        return NULL;
    return oc_tensor_type(model, oc_value_dtype(batch), rank - 1,
                          oc_type_dims(oc_value_type(batch)) + 1);
}

static void build_body(oc_rewriter *rewriter, oc_graph *body, const oc_node *node) {
    oc_model *model = oc_rewriter_model(rewriter);
    size_t count = oc_node_input_count(node) - 1;
    oc_value **entries = oc_scratch(rewriter, count, sizeof(oc_value *));
    for (size_t i = 0; i < count; i++)
        entries[i] =
            oc_graph_add_input(body, "entry", entry_type(model, oc_node_input(node, i + 1)));
    oc_node *scan =
        oc_graph_add_node(body, NULL, "", "Scan", count, entries, oc_node_output_count(node));
    oc_node_set_operator(scan, "Scan", oc_node_opset(node));
    oc_copy_attrs(scan, node);
    oc_upgrade_rename(scan, "directions", "scan_input_directions");
    for (size_t i = 0; i < oc_node_output_count(scan); i++)
        oc_graph_add_output(body, oc_node_output(scan, i));
    oc_graph_set_name(body, "batch");
}

bool oc_scan_9(oc_rewriter *rewriter, oc_node *node) {
    if (!runs_whole_sequences(node))
        return oc_upgrade_refuse(rewriter, node, "its sequence_lens may cut sequences short");
    size_t count = oc_node_input_count(node) - 1;
    oc_node *batch = oc_emit(rewriter, "Scan", count, oc_inputs_of(rewriter, node) + 1,
                             oc_node_output_count(node));
    oc_node_set_int(batch, "num_scan_inputs", (int64_t)count);
    build_body(rewriter, oc_node_set_graph(batch, "body"), node);
    oc_value **results = oc_scratch(rewriter, oc_node_output_count(batch), sizeof(oc_value *));
    for (size_t i = 0; i < oc_node_output_count(batch); i++)
        results[i] = oc_node_output(batch, i);
    return oc_upgrade_replace(rewriter, node, oc_node_output_count(batch), results);
}
