/* Conditions on a model as a whole. */
#include "importers/condition.h"
#include "ir/graph.h"

static const oc_graph *main_graph(oc_subject subject) {
    return oc_model_graph(subject.census->model);
}

static bool opset(const oc_condition *condition, oc_subject subject) {
    int64_t version = oc_graph_opset(main_graph(subject), "");
    return version > 0 && oc_has_number(condition, version);
}

static bool ir_version(const oc_condition *condition, oc_subject subject) {
    return oc_has_number(condition, subject.census->model->ir_version);
}

static bool inputs(const oc_condition *condition, oc_subject subject) {
    int64_t count = 0;
    for (size_t i = 0; i < oc_graph_input_count(main_graph(subject)); i++)
        count += !oc_value_initializer(oc_graph_input(main_graph(subject), i));
    return oc_has_number(condition, count);
}

static bool outputs(const oc_condition *condition, oc_subject subject) {
    return oc_has_number(condition, (int64_t)oc_graph_output_count(main_graph(subject)));
}

static bool functions(const oc_condition *condition, oc_subject subject) {
    return oc_has_number(condition, (int64_t)subject.census->model->roots.count - 1);
}

static bool first_import(const oc_condition *condition, oc_subject subject) {
    if (subject.census->model->has_plain_storage && oc_graph_opset(main_graph(subject), "") > 0)
        return oc_has_word(condition, "");
    const oc_imports *imports = &main_graph(subject)->imports;
    return imports->count > 0 && oc_has_word(condition, imports->items[0].domain);
}

static const char *const quirks[] = {
    [OC_QUIRK_NO_OPSET_IMPORT] = "no_opset_import",
    [OC_QUIRK_SPELLED_DOMAIN] = "spelled_domain",
    [OC_QUIRK_UNSORTED] = "unsorted",
    NULL,
};

static bool quirk(const oc_condition *condition, oc_subject subject) {
    for (size_t i = 0; i < OC_QUIRK_COUNT; i++)
        if (subject.census->model->quirks[i] && oc_has_word(condition, quirks[i]))
            return true;
    return false;
}

static bool some_node(const oc_condition *condition, oc_subject subject) {
    OC_FOR_ALL_NODES(node, subject.census->model)
        if (oc_parts_hold(condition, (oc_subject){subject.census, node}))
            return true;
    return false;
}

const oc_condition_type oc_model_conditions[] = {
    {"opset", opset, OC_TAKES_NUMBERS},
    {"ir_version", ir_version, OC_TAKES_NUMBERS},
    {"inputs", inputs, OC_TAKES_NUMBERS},
    {"outputs", outputs, OC_TAKES_NUMBERS},
    {"functions", functions, OC_TAKES_NUMBERS},
    {"first_import", first_import, OC_TAKES_WORDS},
    {"quirk", quirk, OC_TAKES_WORDS, .choices = quirks},
    {"node", some_node, OC_TAKES_CONDITIONS, .inner = oc_node_conditions},
    {0},
};
