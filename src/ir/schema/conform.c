/* Whether a node has the inputs, outputs, attributes and subgraphs that its operator takes. */
#include "ir/schema/conform.h"

#include "base/integer.h"
#include "base/text.h"

#include <inttypes.h>

static bool check_import(const oc_node *node, oc_error *error) {
    int64_t opset = oc_graph_opset(node->graph, node->domain);
    if (opset == 0)
        return oc_fail(error, OC_ERROR_MODEL, "no opset of the domain '%s' is imported",
                       node->domain);
    /* Any but a standard operator may be foreign whatever its name, and has one version. */
    const oc_schema *due = oc_schema_find(node->domain, node->op_type, opset);
    if (!oc_node_function(node) && node->schema != due &&
        (oc_schema_is_standard(due) || oc_schema_is_standard(node->schema)))
        return oc_fail(error, OC_ERROR_MODEL,
                       "it is written for opset %" PRId64 ", but its graph imports opset %" PRId64,
                       node->opset, opset);
    return true;
}

static bool check_count(const char *noun, size_t count, size_t fewest, size_t most,
                        oc_error *error) {
    if (count >= fewest && count <= most)
        return true;
    return oc_fail(error, OC_ERROR_MODEL, "it has %zu %s%s, but takes at %s %zu", count, noun,
                   oc_plural(count), count < fewest ? "least" : "most",
                   count < fewest ? fewest : most);
}

static bool check_inputs(const oc_node *node, oc_error *error) {
    const oc_schema *schema = node->schema;
    size_t most = oc_schema_input(schema, SIZE_MAX) ? SIZE_MAX : schema->input_count;
    if (!check_count("input", node->inputs.count, schema->fewest_inputs, most, error))
        return false;
    for (size_t i = 0; i < node->inputs.count; i++)
        if (!oc_node_input(node, i) && oc_schema_input(schema, i)->presence != OC_OPTIONAL)
            return oc_fail(error, OC_ERROR_MODEL, "the required input '%s' is omitted",
                           oc_schema_input(schema, i)->name);
    return true;
}

static bool check_outputs(const oc_node *node, oc_error *error) {
    const oc_schema *schema = node->schema;
    size_t most = oc_schema_output(schema, SIZE_MAX) ? SIZE_MAX : schema->output_count;
    if (!check_count("output", node->outputs.count, schema->fewest_outputs, most, error))
        return false;
    for (size_t i = 0; i < node->outputs.count; i++)
        if (!oc_node_output(node, i) && oc_schema_output(schema, i)->presence == OC_REQUIRED)
            return oc_fail(error, OC_ERROR_MODEL, "the required output '%s' is omitted",
                           oc_schema_output(schema, i)->name);
    return true;
}

static bool check_attr(const oc_schema *schema, const oc_attr *attr, oc_error *error) {
    const oc_schema_attr *known = oc_schema_attr_find(schema, attr->name);
    /* ONNX leaves names that start with two underscores to implementations. */
    if (!known)
        return strncmp(attr->name, "__", 2) == 0 ||
               oc_fail(error, OC_ERROR_MODEL,
                       "version %" PRId64 " of the operator has no attribute '%s'", schema->version,
                       attr->name);
    if (attr->kind == known->value.kind || (attr->reference && attr->kind == OC_ATTR_UNDEFINED))
        return true;
    return oc_fail(error, OC_ERROR_MODEL, "the attribute '%s' must be of type %s, not %s",
                   attr->name, oc_attr_spellings[known->value.kind].word,
                   oc_attr_spellings[attr->kind].word);
}

static bool check_attrs(const oc_node *node, oc_error *error) {
    const oc_schema *schema = node->schema;
    for (size_t i = 0; i < node->attrs.count; i++) {
        const oc_attr *attr = node->attrs.items[i];
        if (attr->reference && !oc_graph_root(node->graph)->function)
            return oc_fail(error, OC_ERROR_MODEL,
                           "the attribute '%s' refers to '%s' outside a function", attr->name,
                           attr->reference);
        if (schema && !check_attr(schema, attr, error))
            return false;
    }
    for (size_t i = 0; schema && i < schema->attr_count; i++)
        if (schema->attrs[i].is_required && !oc_node_attr(node, schema->attrs[i].value.name))
            return oc_fail(error, OC_ERROR_MODEL, "the required attribute '%s' is missing",
                           schema->attrs[i].value.name);
    return true;
}

static bool check_subgraph(const oc_node *node, const char *name, size_t inputs, size_t outputs,
                           oc_error *error) {
    const oc_graph *graph = oc_attr_graph(oc_node_attr(node, name), 0);
    if (!graph)
        return true;
    /* Before IR version 4, initializers are listed after the inputs that the node supplies. */
    size_t taken = graph->inputs.count;
    while (taken > inputs && graph->inputs.items[taken - 1]->initializer)
        taken--;
    if (taken != inputs)
        return oc_fail(error, OC_ERROR_MODEL, "its '%s' has %zu input%s, but needs %zu", name,
                       taken, oc_plural(taken), inputs);
    if (graph->outputs.count != outputs)
        return oc_fail(error, OC_ERROR_MODEL, "its '%s' has %zu output%s, but needs %zu", name,
                       graph->outputs.count, oc_plural(graph->outputs.count), outputs);
    return true;
}

static bool check_scan(const oc_node *node, oc_error *error) {
    size_t inputs = node->inputs.count - (node->schema->version == 8 ? 1 : 0);
    const oc_attr *stated = oc_node_attr(node, "num_scan_inputs");
    const int64_t *scanned = oc_attr_count(stated) ? oc_attr_ints(stated) : NULL;
    if (scanned && (*scanned < 1 || (uint64_t)*scanned > inputs))
        return oc_fail(error, OC_ERROR_MODEL, "num_scan_inputs is %" PRId64 ", not from 1 to %zu",
                       *scanned, inputs);
    size_t states = scanned ? inputs - (size_t)*scanned : 0;
    return check_count("output", node->outputs.count, states, SIZE_MAX, error) &&
           check_subgraph(node, "body", inputs, node->outputs.count, error);
}

static bool check_control_flow(const oc_node *node, oc_error *error) {
    size_t inputs = node->inputs.count, outputs = node->outputs.count;
    if (oc_node_is(node, "If"))
        return check_subgraph(node, "then_branch", 0, outputs, error) &&
               check_subgraph(node, "else_branch", 0, outputs, error);
    if (oc_node_is(node, "Loop"))
        return check_count("output", outputs, inputs - 2, SIZE_MAX, error) &&
               check_subgraph(node, "body", inputs, outputs + 1, error);
    if (oc_node_is(node, "SequenceMap"))
        return check_subgraph(node, "body", inputs, outputs, error);
    return !oc_node_is(node, "Scan") || check_scan(node, error);
}

bool oc_node_fits_operator(const oc_node *node, oc_error *error) {
    if (!check_attrs(node, error))
        return false;
    const oc_graph *callee = oc_node_function(node);
    if (callee)
        return check_count("input", node->inputs.count, 0, callee->inputs.count, error) &&
               check_count("output", node->outputs.count, 0, callee->outputs.count, error);
    return !node->schema || (check_inputs(node, error) && check_outputs(node, error) &&
                             check_control_flow(node, error));
}

bool oc_node_conforms(const oc_node *node, oc_error *error) {
    return check_import(node, error) && oc_node_fits_operator(node, error);
}

/* Each type variable, and the first value that bound it. */
typedef struct {
    const oc_value *values[8];
} bindings;

static bool check_type(const oc_node *node, const oc_parameter *parameter, const oc_value *value,
                       bindings *bound, oc_error *error) {
    if (!value)
        return true;
    if (!oc_type_set_allows(parameter->allowed, oc_value_type(value)))
        return oc_fail(error, OC_ERROR_MODEL,
                       "in version %" PRId64 " of the operator, '%s' cannot be of type %s",
                       node->schema->version, parameter->name,
                       oc_type_describe(&node->graph->model->arena, oc_value_type(value)));
    if (!parameter->variable || (size_t)parameter->variable >= OC_COUNT(bound->values) ||
        !oc_value_dtype(value))
        return true;
    const oc_value **first = &bound->values[parameter->variable];
    *first = *first ? *first : value;
    return oc_value_dtype(*first) == oc_value_dtype(value) ||
           oc_fail(error, OC_ERROR_MODEL,
                   "in version %" PRId64 " of the operator, '%s' must be of type %s",
                   node->schema->version, parameter->name, oc_dtype_name(oc_value_dtype(*first)));
}

bool oc_node_validate(const oc_node *node, oc_error *error) {
    const oc_schema *schema = node->schema;
    bindings bound = {0};
    bool is_valid = oc_node_fits_operator(node, error);
    for (size_t i = 0; is_valid && schema && i < node->inputs.count; i++)
        is_valid =
            check_type(node, oc_schema_input(schema, i), oc_node_input(node, i), &bound, error);
    for (size_t i = 0; is_valid && schema && i < node->outputs.count; i++)
        is_valid =
            check_type(node, oc_schema_output(schema, i), oc_node_output(node, i), &bound, error);
    return is_valid;
}

int64_t oc_node_least_import(const oc_node *node) {
    if (oc_same(node->domain, OC_CHANNELS_LAST))
        return oc_max(oc_graph_opset(node->graph, ""), 1);
    return oc_node_is_in(node, OC_QONNX, "Trunc") && oc_node_input(node, 5) ? 2 : 1;
}
