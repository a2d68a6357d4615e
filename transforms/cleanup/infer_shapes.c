/* InferShapes: writes down the type and shape of every value.
 *
 *     y = Flatten(x[batch,3,h,w])   ->   y[batch, 3*h*w] = Flatten(x)
 *
 * Every pass works on inferred shapes. This one makes them part of the model. */
#include "onnxclean/match.h"

/* Whether it is an output of the model whose rank and fixed sizes are declared rightly. */
static bool is_sound_output(oc_rewriter *rewriter, const oc_value *value) {
    const oc_type *declared = oc_value_declared_type(value);
    bool is_sound = oc_value_is_output(value) && declared &&
                    oc_value_graph(value) == oc_model_graph(oc_rewriter_model(rewriter)) &&
                    oc_type_dtype(declared) == oc_value_dtype(value) && oc_value_rank(value) >= 0 &&
                    oc_type_rank(declared) == oc_value_rank(value);
    for (int64_t axis = 0; is_sound && axis < oc_value_rank(value); axis++) {
        oc_dim size = oc_type_dims(declared)[axis];
        is_sound = !oc_dim_is_number(size, NULL) || oc_dim_equal(size, oc_value_dim(value, axis));
    }
    return is_sound;
}

static void declare(oc_rewriter *rewriter, oc_value *value) {
    if (oc_option_bool(rewriter, "keep_interface") && is_sound_output(rewriter, value))
        return;
    bool is_inner = !oc_value_is_output(value) ||
                    oc_value_graph(value) != oc_model_graph(oc_rewriter_model(rewriter));
    size_t names = is_inner ? oc_option_choice(rewriter, "inner_names") : OC_ALL_NAMES;
    if (oc_value_declare_naming(value, (oc_size_names)names))
        oc_rewriter_commit(rewriter);
}

static void declare_graph(oc_rewriter *rewriter, const oc_graph *graph) {
    for (size_t i = 0; oc_graph_owner(graph) && i < oc_graph_input_count(graph); i++)
        declare(rewriter, oc_graph_input(graph, i));
    /* An initializer shows its own type, so only one that is declared as well can be stale. */
    OC_FOR_INITIALIZERS(value, graph)
        if (!oc_value_is_input(value) &&
            (oc_value_declared_type(value) || oc_value_is_output(value) ||
             oc_option_bool(rewriter, "initializers")))
            declare(rewriter, value);
    OC_FOR_NODES(node, graph)
        OC_FOR_OUTPUTS(result, node)
            declare(rewriter, result);
}

static void run(oc_rewriter *rewriter) {
    if (!oc_infer_or_fail(rewriter))
        return;
    /* The shapes in a function differ from call to call. */
    OC_FOR_GRAPHS_WITHIN(graph, oc_model_graph(oc_rewriter_model(rewriter)))
        declare_graph(rewriter, graph);
}

const oc_pass oc_infer_shapes = {
    OC_PASS_ABI,
    "InferShapes",
    "Give every value its type and shape, with sizes as expressions over the inputs' sizes",
    (const oc_option[]){
        {"keep_interface", OC_OPTION_BOOL, "false",
         "leave the open sizes of the outputs as they are declared"},
        {"initializers", OC_OPTION_BOOL, "false", "declare the initializers too, as qonnx does"},
        {"inner_names", OC_OPTION_CHOICE, "all",
         "which open sizes have names, outside the model's inputs and outputs",
         (const char *const[]){"all", "declared", "none", NULL}},
        {0},
    },
    .run = run,
};
