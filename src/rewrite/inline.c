/* Puts a branch, one trip of a Loop or a function's body in place of its node. */
#include "infer/infer.h"
#include "ir/schema/onnxruntime.h"
#include "onnxclean/steps.h"
#include "rewrite/rewriter.h"

/* A function's nodes are read under its own imports, and must mean the same under the caller's. */
static bool imports_agree(const oc_graph *body, const oc_graph *target) {
    OC_FOR_NODES(node, body) {
        int64_t opset = oc_graph_opset(target, node->domain);
        if (opset && opset != node->opset &&
            (!node->schema ||
             oc_schema_for_node(node->domain, node->op_type, opset) != node->schema))
            return false;
        for (size_t i = 0; oc_node_subgraph(node, i); i++)
            if (!imports_agree(oc_node_subgraph(node, i), target))
                return false;
    }
    return true;
}

static bool has_every_result(const oc_node *node, const oc_graph *body) {
    for (size_t i = 0; body->function && i < body->inputs.count; i++)
        if (!oc_node_input(node, i) && oc_value_is_output(body->inputs.items[i]))
            return false;
    return node->outputs.count <= body->outputs.count;
}

/* Why the body cannot take the node's place, or NULL. */
static const char *obstacle(const oc_node *node, const oc_graph *body) {
    if (oc_holds_kept_node(node))
        return "it holds a node that is to be kept";
    if (!has_every_result(node, body) || (body->function && oc_node_subgraph(node, 0)))
        return "it passes a graph, or does not fit its function";
    return imports_agree(body, node->graph) ? NULL : "its function is of another opset";
}

static oc_value **splice(oc_rewriter *rewriter, oc_node *node, const oc_graph *body);

/* For a call that has just been spliced in, so that it has no name to keep. `results` are those of
 * the body that it came from. */
static void expand_inner_call(oc_rewriter *rewriter, oc_node *call, oc_value **results,
                              size_t result_count) {
    const oc_graph *body = oc_node_function(call);
    if (!body || call->is_kept || oc_node_has_reference(call) || obstacle(call, body))
        return;
    oc_value **inner = splice(rewriter, call, body);
    for (size_t i = 0; i < call->outputs.count; i++) {
        oc_value *output = call->outputs.items[i];
        if (!output)
            continue;
        oc_value_redirect_readers(output, inner[i]);
        for (size_t j = 0; j < result_count; j++)
            if (results[j] == output)
                results[j] = inner[i];
    }
    oc_node_remove(call);
}

/* The calls in a function's body are expanded at once. Left for later, each would first be inferred
 * through all the levels below it. */
static oc_value **splice(oc_rewriter *rewriter, oc_node *node, const oc_graph *body) {
    for (size_t i = 0; i < body->imports.count; i++) {
        const oc_import *import = &body->imports.items[i];
        if (!oc_graph_opset(node->graph, import->domain))
            oc_graph_set_opset(node->graph, import->domain, import->version);
    }
    const oc_node *previous = node->previous;
    oc_value **results = oc_scratch(rewriter, body->outputs.count, sizeof(oc_value *));
    oc_value **inputs = oc_scratch(rewriter, body->inputs.count, sizeof(oc_value *));
    for (size_t i = 0; i < body->inputs.count; i++)
        inputs[i] = oc_node_input(node, i);
    oc_graph_splice(body, node, inputs, results);
    for (oc_node *part = previous ? previous->next : node->graph->first_node;
         body->function && part != node; part = part->next)
        expand_inner_call(rewriter, part, results, body->outputs.count);
    return results;
}

oc_value **oc_emit_subgraph(oc_rewriter *rewriter, const oc_graph *body, oc_value *const *inputs) {
    const oc_values *values = &rewriter->model->values;
    size_t first = values->count;
    oc_value **results = oc_scratch(rewriter, body->outputs.count, sizeof(oc_value *));
    oc_graph_splice(body, body->owner, inputs, results);
    /* What a body declares may be true of its first trip only. */
    for (size_t id = first; id < values->count; id++)
        if (values->items[id]->graph == body->owner->graph)
            values->items[id]->label.declared = NULL;
    oc_rewriter_infer_touched(rewriter);
    return results;
}

/* The body's inputs line up with the Loop's, and its outputs do after the condition. */
static oc_value **splice_trip(oc_rewriter *rewriter, oc_node *loop, const oc_graph *body) {
    enum { FIRST_STATE = 2 };
    oc_value *trips = oc_node_input(loop, 0);
    oc_node_set_input(loop, 0, oc_scalar(rewriter, "trip", OC_INT64, 0));
    oc_node_set_input(loop, 1, oc_scalar(rewriter, "goes_on", OC_BOOL, 1));
    oc_value **results = splice(rewriter, loop, body) + 1;
    oc_node_set_input(loop, 0, trips); /* or its results would be inferred for no trip at all */
    for (size_t i = body->inputs.count - FIRST_STATE; i < loop->outputs.count; i++)
        results[i] =
            oc_over_axes(rewriter, "Unsqueeze", results[i], &(oc_ints){true, 1, (int64_t[]){0}});
    return results;
}

bool oc_inline(oc_rewriter *rewriter, oc_node *node, const oc_graph *body) {
    if (obstacle(node, body))
        return oc_decline(rewriter, "%s", obstacle(node, body));
    oc_value **results =
        oc_node_is(node, "Loop") ? splice_trip(rewriter, node, body) : splice(rewriter, node, body);
    for (size_t i = 0; i < node->outputs.count; i++)
        if (node->outputs.items[i])
            oc_replace(rewriter, node->outputs.items[i], results[i]);
    oc_node_remove(node);
    return true;
}

bool oc_branch_always_fails(oc_rewriter *rewriter, oc_node *node, bool condition) {
    oc_value *chooser = oc_node_input(node, 0);
    int64_t rank = oc_value_rank(chooser);
    if (oc_type_element_count(oc_value_type(chooser)) != 1)
        return false;
    const int64_t *ones = oc_repeated_int(rewriter, rank, 1);
    oc_error error;
    oc_tensor *assumed = oc_tensor_new(OC_BOOL, rank, ones, &condition, &error);
    bool fails = assumed && oc_count_conflicts_if(node, chooser, assumed) > 0;
    oc_tensor_release(assumed);
    if (fails && oc_node_output(node, 0))
        oc_map_put(&rewriter->record->arena, &rewriter->record->only_branches,
                   oc_node_output(node, 0)->label.name, condition ? "else_branch" : "then_branch");
    return fails;
}
