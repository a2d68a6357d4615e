/* CopyComputedOutputs: for importers that cannot return some results as they are.
 *
 *     values, y = TopK(x, k)   ->   values, found = TopK(x, k); y = Identity(found)
 *     y = Shape(x)             ->   sizes = Shape(x); y = CastLike(sizes, 0)
 */
#include "onnxclean/emit.h"

enum { BY_IDENTITY, BY_CAST_LIKE };

static bool is_wanted(const oc_value *value, size_t by) {
    const oc_node *node = oc_value_producer(value);
    if (!node || oc_node_is_kept(node))
        return false;
    if (by == BY_IDENTITY)
        return oc_node_output_count(node) > 1;
    return oc_value_dtype(value) == OC_INT64 && !oc_node_is(node, "CastLike") &&
           oc_operator_exists(oc_node_graph(node), "CastLike", OC_INT64);
}

static void run(oc_rewriter *rewriter) {
    size_t by = oc_option_choice(rewriter, "by");
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    if (oc_graph_opset(graph, "") == 0 || !oc_infer_or_fail(rewriter))
        return;
    OC_FOR_GRAPH_OUTPUTS(value, graph) {
        if (!is_wanted(value, by))
            continue;
        oc_value *inputs[] = {value, NULL};
        if (by == BY_CAST_LIKE) {
            oc_tensor *zero = oc_tensor_new(OC_INT64, 0, NULL, NULL, &(oc_error){0});
            inputs[1] = oc_graph_add_initializer(graph, "integer", zero);
            oc_tensor_release(zero);
        }
        oc_node *copy =
            oc_graph_add_node(graph, oc_node_next(oc_value_producer(value)), "",
                              inputs[1] ? "CastLike" : "Identity", inputs[1] ? 2 : 1, inputs, 1);
        /* The two trade names. */
        const char *name = oc_scratch_format(rewriter, "%s_result", oc_value_name(value));
        oc_value_set_name(oc_node_output(copy, 0),
                          oc_model_fresh_name(oc_rewriter_model(rewriter), name));
        oc_replace(rewriter, value, oc_node_output(copy, 0));
        oc_value_redirect_readers(oc_node_output(copy, 0), value);
        oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_copy_computed_outputs = {
    OC_PASS_ABI,
    "CopyComputedOutputs",
    "Have an Identity make each output that is one of several results of a node",
    (const oc_option[]){
        {"by", OC_OPTION_CHOICE, "Identity", "or have a CastLike make each output of int64",
         (const char *const[]){"Identity", "CastLike", NULL}},
        {0},
    },
    .run = run,
};
