/* ExtractSubgraph: keeps only what lies between named values.
 *
 *     a = Relu(x); b = Neg(a); y = Abs(b)   ->   b = Neg(a)      with inputs [a] and outputs [b]
 *
 * An input of the model stays if the outputs still depend on it. */
#include "onnxclean/match.h"

#include <string.h>

typedef struct {
    oc_value **items;
    size_t count;
} value_list;

static size_t count_items(const oc_rewriter *rewriter, const char *option) {
    size_t count = 0;
    while (oc_option_item(rewriter, option, count))
        count++;
    return count;
}

static bool holds(value_list list, const oc_value *value) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] == value)
            return true;
    return false;
}

static void add(value_list *list, oc_value *value) {
    if (!holds(*list, value))
        list->items[list->count++] = value;
}

/* Viewers show a node's name more plainly than that of its result. */
static const char *suggestion(oc_rewriter *rewriter, const oc_graph *graph, const char *name) {
    OC_FOR_NODES(node, graph)
        if (*name && strcmp(oc_node_name(node), name) == 0 && oc_node_output(node, 0))
            return oc_scratch_format(rewriter, "; the node of that name gives '%s'",
                                     oc_value_name(oc_node_output(node, 0)));
    return oc_suggest_value(graph, name);
}

static value_list read_values(oc_rewriter *rewriter, const oc_graph *graph, const char *option) {
    value_list list = {oc_scratch(rewriter, count_items(rewriter, option), sizeof(oc_value *))};
    const char *name = NULL;
    for (size_t i = 0; (name = oc_option_item(rewriter, option, i)); i++) {
        oc_value *value = oc_graph_find_value(graph, name);
        if (!value)
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "the main graph has no value '%s'%s", name,
                             suggestion(rewriter, graph, name));
        else if (oc_type_kind(oc_value_type(value)) == OC_KIND_UNKNOWN &&
                 !oc_value_is_output(value))
            oc_rewriter_fail(rewriter, OC_ERROR_MODEL, "the type of '%s' is not known", name);
        else
            add(&list, value);
    }
    return list;
}

static value_list choose_outputs(oc_rewriter *rewriter, const oc_graph *graph) {
    value_list given = read_values(rewriter, graph, "outputs");
    value_list added = read_values(rewriter, graph, "add_outputs");
    value_list dropped = read_values(rewriter, graph, "drop_outputs");
    size_t present = given.count ? 0 : oc_graph_output_count(graph);
    value_list chosen = {
        oc_scratch(rewriter, present + given.count + added.count, sizeof(oc_value *))};
    for (size_t i = 0; i < dropped.count; i++)
        if (!oc_value_is_output(dropped.items[i]))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "'%s' is no output, so it cannot be dropped",
                             oc_value_name(dropped.items[i]));
    for (size_t i = 0; i < present + given.count; i++) {
        oc_value *value = present ? oc_graph_output(graph, i) : given.items[i];
        if (!holds(dropped, value))
            chosen.items[chosen.count++] = value;
    }
    for (size_t i = 0; i < added.count; i++)
        add(&chosen, added.items[i]);
    if (!chosen.count)
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "no output would be left");
    return chosen;
}

static void explain_inputs(oc_rewriter *rewriter, const oc_graph *graph, const char **asked,
                           size_t count) {
    for (size_t i = 0; i < count; i++) {
        const oc_value *input = oc_graph_find_value(graph, asked[i]);
        if (!input || !oc_value_is_input(input))
            oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "no output depends on '%s'", asked[i]);
    }
    for (size_t i = 0; count && i < oc_graph_input_count(graph); i++) {
        const oc_value *input = oc_graph_input(graph, i);
        bool is_expected = oc_value_initializer(input) != NULL;
        for (size_t j = 0; j < count; j++)
            is_expected |= strcmp(asked[j], oc_value_name(input)) == 0;
        if (!is_expected)
            oc_note(rewriter, "input '%s' stays, as the outputs depend on it",
                    oc_value_name(input));
    }
}

static void run(oc_rewriter *rewriter) {
    oc_model *model = oc_rewriter_model(rewriter);
    const oc_graph *graph = oc_model_graph(model);
    value_list inputs = read_values(rewriter, graph, "inputs");
    value_list outputs = choose_outputs(rewriter, graph);
    if (oc_rewriter_has_failed(rewriter))
        return;
    const char **asked = oc_scratch(rewriter, inputs.count, sizeof *asked);
    for (size_t i = 0; i < inputs.count; i++)
        asked[i] = oc_value_name(inputs.items[i]);
    oc_model_cut(model, inputs.count, inputs.items, outputs.count, outputs.items);
    oc_rewriter_commit(rewriter);
    explain_inputs(rewriter, graph, asked, inputs.count);

    oc_infer_or_fail(rewriter);
    OC_FOR_GRAPH_OUTPUTS(output, graph)
        if (!oc_value_is_input(output))
            oc_value_declare_inferred(output);
}

static void check_options(oc_rewriter *rewriter) {
    if (!count_items(rewriter, "inputs") && !count_items(rewriter, "outputs") &&
        !count_items(rewriter, "add_outputs") && !count_items(rewriter, "drop_outputs"))
        oc_rewriter_fail(rewriter, OC_ERROR_USAGE, "say where to cut, as in outputs=NAME");
}

const oc_pass oc_extract_subgraph = {
    OC_PASS_ABI,
    "ExtractSubgraph",
    "Keep only what lies between named values, or add or drop outputs",
    (const oc_option[]){
        {"inputs", OC_OPTION_LIST, NULL, "values that become inputs"},
        {"outputs", OC_OPTION_LIST, NULL, "values that take the place of all outputs"},
        {"add_outputs", OC_OPTION_LIST, NULL, "values that become outputs too"},
        {"drop_outputs", OC_OPTION_LIST, NULL, "outputs that go"},
        {0},
    },
    .run = run,
    .check_options = check_options,
};
