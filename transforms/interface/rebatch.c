#include "rebatch.h"

#include "onnxclean/execute.h"
#include "onnxclean/naming.h"

static bool is_batched_like(const oc_value *input, oc_dim size) {
    return !oc_value_initializer(input) && oc_value_rank(input) > 0 &&
           oc_dim_equal(oc_value_dim(input, 0), size);
}

static bool reads_batch(const oc_batch *batch, const oc_node *node) {
    size_t count = 0;
    oc_value *const *captures = oc_node_captures(node, &count);
    bool reads = false;
    for (size_t i = 0; i < count; i++)
        reads |= oc_batch_axis(batch, captures[i]) != OC_NO_BATCH;
    for (size_t i = 0; i < oc_node_input_count(node); i++)
        reads |= oc_batch_axis(batch, oc_node_input(node, i)) != OC_NO_BATCH;
    return reads;
}

static bool measures_fixed_sizes(const oc_node *node) {
    return (oc_node_is(node, "Shape") || oc_node_is(node, "Size")) && !oc_node_is_kept(node) &&
           oc_value_constant(oc_node_output(node, 0));
}

static const char *advice(const oc_graph *graph) {
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (oc_value_initializer(oc_graph_input(graph, i)))
            return "; some inputs have an initializer, so try RemoveStaticGraphInputs first";
    return "";
}

static bool follow_node(oc_batch *batch, oc_node *node) {
    int64_t axis = oc_follow_batch(batch, node);
    if (axis == OC_NO_BATCH)
        return oc_rewriter_fail(batch->rewriter, OC_ERROR_MODEL,
                                "%s is not known to keep the samples of a batch apart%s",
                                oc_node_describe(node), advice(oc_node_graph(node)));
    if (batch->edits && batch->edits->node == node && oc_node_is_kept(node))
        return oc_rewriter_fail(batch->rewriter, OC_ERROR_USAGE,
                                "%s is to be kept, but states the batch size",
                                oc_node_describe(node));
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (oc_node_output(node, i))
            batch->axes[oc_value_id(oc_node_output(node, i))] = axis;
    return true;
}

static bool follow_graph(oc_batch *batch, const oc_graph *graph) {
    for (size_t id = 0; id < batch->value_count; id++)
        batch->axes[id] = OC_NO_BATCH;
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (is_batched_like(oc_graph_input(graph, i), oc_dim_of(batch->old_size)))
            batch->axes[oc_value_id(oc_graph_input(graph, i))] = 0;
    OC_FOR_NODES(node, graph)
        if (reads_batch(batch, node) && !measures_fixed_sizes(node) && !follow_node(batch, node))
            return false;
    for (size_t i = 0; i < oc_graph_output_count(graph); i++)
        if (oc_batch_axis(batch, oc_graph_output(graph, i)) > 0)
            return oc_rewriter_fail(batch->rewriter, OC_ERROR_MODEL,
                                    "output '%s' does not have the batch on axis 0",
                                    oc_value_name(oc_graph_output(graph, i)));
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

static void make_edits(const oc_batch *batch) {
    for (const oc_new_sizes *edit = batch->edits; edit; edit = edit->next) {
        oc_rewriter_move_to(batch->rewriter, edit->node);
        oc_node_set_input(
            edit->node, edit->input,
            oc_constant_ints(batch->rewriter, "sizes", edit->sizes.count, edit->sizes.items));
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
    make_edits(batch);
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        if (oc_batch_axis(batch, oc_graph_input(graph, i)) == 0)
            oc_value_rebatch_input(oc_graph_input(graph, i), size);
}

void oc_declare_anew(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_error error;
    if (!oc_model_infer(model, &error)) {
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
        return;
    }
    for (oc_value **value = oc_list_values(rewriter, oc_model_graph(model)); *value; value++)
        if (oc_value_producer(*value) && oc_value_declared_type(*value))
            oc_value_declare_inferred(*value);
}
