/* RemoveStaticGraphInputs: makes constants of the inputs that have an initializer.
 *
 *     (x, w = [...]) => Conv(x, w)   ->   (x) => Conv(x, w = [...])
 *
 * Such an input is either a default that its author means to be overridden, or a weight that the
 * exporter listed out of habit. With `keep_defaults` only the latter are frozen.
 *
 * Once the other initializers are folded away, a weight that is a default looks like the habit.
 * MarkDefaults then says in the metadata that it is not, for the next run. */
#include "onnxclean/emit.h"

/* Until opset 9 brought IR version 4, every initializer had to be listed. */
enum { FIRST_IR_WITH_DEFAULTS = 4, FIRST_OPSET_WITH_DEFAULTS = 9 };

static const char mark[] = "onnxclean.defaults";

static bool is_layer_weight(const oc_value *value) {
    OC_FOR_USES(use, value)
        if (oc_use_index(use) > 0 && oc_node_weights(oc_use_node(use)))
            return true;
    return false;
}

static bool must_list_all(const oc_graph *graph) {
    int64_t opset = oc_graph_opset(graph, "");
    return oc_model_ir_version(oc_graph_model(graph)) < FIRST_IR_WITH_DEFAULTS ||
           (opset > 0 && opset < FIRST_OPSET_WITH_DEFAULTS);
}

/* An exporter with the habit lists the weights of all layers, and most other initializers too. */
static bool lists_by_habit(const oc_graph *graph) {
    if (must_list_all(graph))
        return true;
    if (oc_model_metadata(oc_graph_model(graph), mark))
        return false;
    bool lists_a_weight = false;
    int64_t listed_less_unlisted = 0;
    OC_FOR_INITIALIZERS(value, graph) {
        if (is_layer_weight(value) && !oc_value_is_input(value))
            return false;
        lists_a_weight |= is_layer_weight(value);
        if (oc_value_use_count(value) > 0)
            listed_less_unlisted += oc_value_is_input(value) ? 1 : -1;
    }
    return lists_a_weight && listed_less_unlisted > 0;
}

static bool any_input(const oc_value *input) {
    return input != NULL;
}

void oc_remove_static_inputs(oc_rewriter *rewriter, bool keeps_defaults) {
    oc_graph *graph = oc_model_graph(oc_rewriter_model(rewriter));
    size_t count = 0;
    OC_FOR_GRAPH_INPUTS(input, graph)
        count += oc_value_initializer(input) != NULL;
    if (count == 0)
        return;
    const char *inputs = count == 1 ? "input that has" : "inputs that have";
    if (keeps_defaults && !lists_by_habit(graph)) {
        oc_note(rewriter, "kept %zu %s a default; without keep_defaults, this pass freezes those",
                count, inputs);
        return;
    }
    oc_graph_freeze_inputs(graph, any_input);
    oc_note(rewriter, "froze %zu %s an initializer", count, inputs);
    while (count-- > 0)
        oc_rewriter_commit(rewriter);
}

static void run(oc_rewriter *rewriter) {
    oc_remove_static_inputs(rewriter, oc_option_bool(rewriter, "keep_defaults"));
}

static void mark_defaults(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    if (must_list_all(graph) || !lists_by_habit(graph))
        return;
    oc_model_set_metadata(model, mark, "kept");
    oc_rewriter_commit(rewriter);
}

const oc_pass oc_mark_defaults = {
    OC_PASS_ABI,
    "MarkDefaults",
    "Note in the metadata that inputs with an initializer are defaults, if they look like weights",
    .run = mark_defaults,
};

const oc_pass oc_remove_static_graph_inputs = {
    OC_PASS_ABI,
    "RemoveStaticGraphInputs",
    "Make constants of the inputs that have an initializer",
    (const oc_option[]){
        {"keep_defaults", OC_OPTION_BOOL, "false",
         "do so only if the exporter listed most initializers as inputs, all weights included"},
        {0},
    },
    .run = run,
};
