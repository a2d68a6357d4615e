/* ListFloatNodes: names what streamlining has left in float, and so is costly in hardware or stays
 * outside it. Scaling and moving such a node's data goes without saying. */
#include "scaled.h"

static bool computes_in_float(const oc_node *node) {
    const oc_value *result = oc_node_output(node, 0);
    return oc_is_qonnx_quantizer(node) ||
           (result && oc_dtype_is_float(oc_value_dtype(result)) && !oc_holds_integers(result) &&
            oc_node_class(node) != OC_MOVEMENT &&
            !(oc_affine_input(node) && oc_node_input_count(node) == 2));
}

static void run(oc_rewriter *rewriter) {
    enum { MOST_NAMED = 12 };
    const char *names = "";
    size_t count = 0;
    OC_FOR_NODES(node, oc_model_graph(oc_rewriter_model(rewriter)))
        if (computes_in_float(node) && count++ < MOST_NAMED)
            names = oc_scratch_format(rewriter, "%s%s%s", names, *names ? ", " : "",
                                      oc_node_describe(node));
    if (count > MOST_NAMED)
        names = oc_scratch_format(rewriter, "%s and %zu more", names, count - MOST_NAMED);
    if (count > 0)
        oc_note(rewriter, "left in float: %s", names);
}

const oc_pass oc_list_float_nodes = {
    OC_ABI,
    "ListFloatNodes",
    "Name the nodes that compute in float, other than scales and biases, and change nothing",
    .run = run,
};
