/* RemoveStaticGraphInputs: makes constants of the inputs that have an initializer.
 *
 *     (x, w = [...]) => Conv(x, w)   ->   (x) => Conv(x, w = [...])
 *
 * Such an input is either a default that its author means to be overridden, or a weight that the
 * exporter listed out of habit. With `keep_defaults` only the latter are frozen. */
#include "onnxclean/rewrite.h"

/* Until opset 9 brought IR version 4, every initializer had to be listed. */
enum { FIRST_IR_WITH_DEFAULTS = 4, FIRST_OPSET_WITH_DEFAULTS = 9 };

static bool is_layer_weight(const oc_value *value) {
    static const char *const layers[] = {
        "Conv", "ConvTranspose",      "Gemm", "MatMul", "LayerNormalization", "RNN",
        "GRU",  "BatchNormalization", "LSTM",
    };
    OC_FOR_USES(use, value)
        for (size_t i = 0; i < OC_COUNT(layers); i++)
            if (oc_use_index(use) > 0 && oc_node_is(oc_use_node(use), layers[i]))
                return true;
    return false;
}

/* An exporter with the habit lists every initializer, even the weights of layers. */
static bool lists_by_habit(const oc_graph *graph) {
    int64_t opset = oc_graph_opset(graph, "");
    if (oc_model_ir_version(oc_graph_model(graph)) < FIRST_IR_WITH_DEFAULTS ||
        (opset > 0 && opset < FIRST_OPSET_WITH_DEFAULTS))
        return true;
    bool lists_a_weight = false;
    for (const oc_value *value = oc_graph_first_initializer(graph); value;
         value = oc_value_next_initializer(value)) {
        if (!oc_value_is_input(value) && oc_value_use_count(value) > 0)
            return false;
        lists_a_weight |= oc_value_is_input(value) && is_layer_weight(value);
    }
    return lists_a_weight;
}

static bool any_input(const oc_value *input) {
    return input != NULL;
}

static void run(oc_rewriter *rewriter) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    size_t count = 0;
    for (size_t i = 0; i < oc_graph_input_count(graph); i++)
        count += oc_value_initializer(oc_graph_input(graph, i)) != NULL;
    if (count == 0)
        return;
    const char *inputs = count == 1 ? "input that has" : "inputs that have";
    if (oc_option_bool(rewriter, "keep_defaults") && !lists_by_habit(graph)) {
        oc_note(rewriter, "kept %zu %s a default; without keep_defaults, this pass freezes those",
                count, inputs);
        return;
    }
    oc_graph_freeze_inputs(graph, any_input);
    oc_note(rewriter, "froze %zu %s an initializer", count, inputs);
    while (count-- > 0)
        oc_rewriter_commit(rewriter);
}

const oc_pass oc_remove_static_graph_inputs = {
    OC_PASS_ABI,
    "RemoveStaticGraphInputs",
    "Make constants of the inputs that have an initializer",
    (const oc_option[]){
        {"keep_defaults", OC_OPTION_BOOL, "false",
         "do so only if the exporter listed every initializer as an input, weights included"},
        {0},
    },
    .run = run,
};
