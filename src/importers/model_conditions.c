/* Conditions on a model as a whole. */
#include "importers/condition.h"
#include "io/save.h"

static const oc_graph *main_graph(oc_subject subject) {
    return oc_model_graph(subject.census->model);
}

static int64_t opset(oc_subject subject) {
    int64_t version = subject.census->opset;
    version = version ? version : oc_graph_opset(main_graph(subject), "");
    return version > 0 ? version : -1;
}

static int64_t ir_version(oc_subject subject) {
    return subject.census->model->ir_version;
}

static int64_t inputs(oc_subject subject) {
    int64_t count = 0;
    for (size_t i = 0; i < oc_graph_input_count(main_graph(subject)); i++)
        count += !oc_value_initializer(oc_graph_input(main_graph(subject), i));
    return count;
}

static int64_t outputs(oc_subject subject) {
    return (int64_t)oc_graph_output_count(main_graph(subject));
}

static int64_t functions(oc_subject subject) {
    return (int64_t)subject.census->model->roots.count - 1;
}

static const char *first_import(oc_subject subject) {
    if (subject.census->model->has_plain_storage && oc_graph_opset(main_graph(subject), "") > 0)
        return "";
    const oc_imports *imports = &main_graph(subject)->imports;
    return imports->count > 0 ? imports->items[0].domain : NULL;
}

static const char *producer_name(oc_subject subject) {
    return oc_saved_producer_name(subject.census->model);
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
    {"opset", .number = opset, .takes = OC_TAKES_NUMBERS},
    {"ir_version", .number = ir_version, .takes = OC_TAKES_NUMBERS},
    {"inputs", .number = inputs, .takes = OC_TAKES_NUMBERS},
    {"outputs", .number = outputs, .takes = OC_TAKES_NUMBERS},
    {"functions", .number = functions, .takes = OC_TAKES_NUMBERS},
    {"first_import", .word = first_import, .takes = OC_TAKES_WORDS},
    {"producer_name", .word = producer_name, .takes = OC_TAKES_WORDS},
    {"quirk", quirk, OC_TAKES_WORDS, .choices = quirks},
    {"node", some_node, OC_TAKES_CONDITIONS, .inner = oc_node_conditions},
    {0},
};
