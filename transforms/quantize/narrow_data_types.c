/* NarrowDataTypes: annotates each float tensor with the narrowest datatype that its range proves.
 *
 *     MatMul(UINT4, weights from -7 to 7)   ->   INT11, say, where InferDataTypes gives INT32 */
#include "onnxclean/annotation.h"
#include "onnxclean/match.h"
#include "onnxclean/ranges.h"

typedef struct {
    oc_rewriter *rewriter;
    oc_range_analysis *ranges;
    oc_datatype *inferred; /* by value id */
} narrowing;

static oc_datatype narrowest(const narrowing *n, const oc_value *value) {
    const oc_datatype bipolar = oc_datatype_from_name("BIPOLAR"),
                      inferred = n->inferred[oc_value_id(value)];
    const oc_tensor *constant = oc_value_initializer(value);
    oc_value_range range;
    /* FINN takes the type of a MultiThreshold from its attribute. */
    if (oc_node_is_in(oc_value_producer(value), OC_QONNX, "MultiThreshold") &&
        oc_datatype_is_integer(inferred))
        return inferred;
    if (!oc_range_analysis_read(n->ranges, oc_value_name(value), OC_ALL_CHANNELS, &range) ||
        !range.is_whole || !(range.low <= range.high))
        return oc_datatype_from_name("FLOAT32");
    /* A range cannot tell that 0 is left out. */
    bool is_bipolar = constant ? oc_datatype_allows_tensor(bipolar, constant)
                               : oc_datatype_equal(inferred, bipolar);
    return is_bipolar && range.low < 0 ? bipolar : oc_datatype_spanning(range.low, range.high);
}

static void annotate(const narrowing *n, oc_value *value) {
    if (oc_value_dtype(value) != OC_FLOAT)
        return;
    oc_datatype old = oc_value_datatype(value);
    /* What an input holds is the user's to say. */
    oc_datatype type = !oc_value_is_input(value) ? narrowest(n, value)
                       : old.kind                ? old
                                                 : oc_datatype_from_name("FLOAT32");
    if (oc_datatype_equal(old, type))
        return;
    oc_value_set_datatype(value, type);
    oc_rewriter_commit(n->rewriter);
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    OC_FOR_GRAPH_INPUTS(input, graph)
        if (oc_value_initializer(input) && !oc_value_constant(input)) {
            oc_rewriter_fail(rewriter, OC_ERROR_UNSUPPORTED,
                             "input '%s' has a default, which says nothing of its range; run "
                             "RemoveStaticGraphInputs first",
                             oc_value_name(input));
            return;
        }
    oc_error error;
    narrowing n = {rewriter, oc_range_analysis_new(model, 0, NULL, &error),
                   oc_scratch(rewriter, oc_model_value_ids(model), sizeof(oc_datatype))};
    if (!n.ranges) {
        oc_rewriter_fail(rewriter, error.status, "%s", error.message);
        return;
    }
    OC_FOR_INITIALIZERS(stored, graph)
        annotate(&n, stored);
    oc_model_infer_datatypes(model, false, n.inferred);
    OC_FOR_GRAPH_INPUTS(input, graph)
        annotate(&n, input);
    OC_FOR_NODES(node, graph)
        OC_FOR_OUTPUTS(output, node)
            annotate(&n, output);
    oc_range_analysis_free(n.ranges);
}

const oc_pass oc_narrow_data_types = {
    OC_ABI,
    "NarrowDataTypes",
    "Annotate each float tensor with the narrowest datatype that range analysis proves",
    .run = run,
};
