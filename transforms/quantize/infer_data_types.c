/* Annotates the result of every node with its datatype.
 *
 *     x -> Quant(4 bits) -> MatMul(w: BIPOLAR) -> y   ->   x -> Quant -INT4-> MatMul -INT32-> y */
#include "onnxclean/annotation.h"
#include "onnxclean/match.h"

static bool annotate(oc_value *value, const oc_datatype *types) {
    oc_datatype old = oc_value_datatype(value);
    oc_value_set_datatype(value, types[oc_value_id(value)]);
    return !oc_datatype_equal(old, oc_value_datatype(value));
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    oc_datatype *types = oc_scratch(rewriter, oc_model_value_ids(model), sizeof *types);
    oc_model_infer_datatypes(model, oc_option_bool(rewriter, "allow_scaledint_dtypes"), types);

    /* A file has no place for annotations in a function. */
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(model)) {
        OC_FOR_INITIALIZERS(stored, graph)
            if (oc_value_datatype(stored).kind && annotate(stored, types)) {
                oc_note(rewriter, "'%s' holds numbers outside its datatype, which was dropped",
                        oc_value_name(stored));
                oc_rewriter_commit(rewriter);
            }
        OC_FOR_NODES(node, graph)
            OC_FOR_OUTPUTS(output, node)
                if (annotate(output, types))
                    oc_rewriter_commit(rewriter);
    }
}

const oc_pass oc_infer_data_types = {
    OC_PASS_ABI, "InferDataTypes", "Annotate each result with its datatype, such as INT4",
    .options = (const oc_option[]){{"allow_scaledint_dtypes", OC_OPTION_BOOL, "false",
                                    "Write SCALEDINT for scaled integers, and not FLOAT32"},
                                   {0}},
    .run = run};
