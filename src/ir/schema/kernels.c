/* Whether onnxruntime has a kernel for a node, as it is or with other element types. */
#include "base/text.h"
#include "ir/graph.h"

/* A node in which some ports are supposed to have another element type. */
typedef struct {
    const oc_node *node;
    const bool *chosen; /* by port; may be NULL */
    oc_dtype dtype;
} variant;

static const oc_value *value_at(const oc_node *node, size_t port) {
    size_t inputs = node->inputs.count;
    return port < inputs ? oc_node_input(node, port) : oc_node_output(node, port - inputs);
}

static const oc_parameter *parameter_at(const oc_node *node, size_t port) {
    size_t inputs = node->inputs.count;
    return port < inputs ? oc_schema_input(node->schema, port)
                         : oc_schema_output(node->schema, port - inputs);
}

/* SIZE_MAX if the node leaves that parameter out. */
static size_t port_of(const oc_node *node, const char *parameter) {
    const oc_schema *schema = node->schema;
    for (size_t i = 0; i < schema->input_count; i++)
        if (oc_same(schema->inputs[i].name, parameter))
            return oc_node_input(node, i) ? i : SIZE_MAX;
    for (size_t i = 0; i < schema->output_count; i++)
        if (oc_same(schema->outputs[i].name, parameter))
            return oc_node_output(node, i) ? node->inputs.count + i : SIZE_MAX;
    return SIZE_MAX;
}

static bool fits(variant v, size_t port, uint32_t dtypes) {
    if (port == SIZE_MAX)
        return true;
    if (v.chosen && v.chosen[port])
        return dtypes >> v.dtype & 1;
    oc_type_set allowed = {.tensors = dtypes, .maps = true};
    return oc_type_set_allows(&allowed, oc_innermost_type(oc_value_type(value_at(v.node, port))));
}

static bool runs(const oc_runtime_kernel *kernel, variant v) {
    if (v.node->opset < kernel->first_opset || v.node->opset > kernel->last_opset)
        return false;
    for (size_t i = 0; i < kernel->count; i++)
        if (!fits(v, port_of(v.node, kernel->types[i].parameter), kernel->types[i].dtypes))
            return false;
    return true;
}

static bool loads(variant v) {
    const oc_schema *schema = v.node->schema;
    if (!oc_schema_is_standard(schema))
        return true;
    for (size_t i = 0; i < schema->kernel_count; i++)
        if (runs(&schema->kernels[i], v))
            return true;
    return false;
}

bool oc_node_loads_in_onnxruntime(const oc_node *node) {
    return loads((variant){node});
}

int oc_node_type_variable(const oc_node *node, size_t port) {
    const oc_parameter *parameter = node->schema ? parameter_at(node, port) : NULL;
    return parameter ? parameter->variable : -1;
}

bool oc_node_could_have(const oc_node *node, const bool *chosen, oc_dtype dtype) {
    for (size_t port = 0; port < node->inputs.count + node->outputs.count; port++) {
        if (!chosen[port])
            continue;
        const oc_parameter *parameter = node->schema ? parameter_at(node, port) : NULL;
        if (!parameter)
            return false;
        const oc_type_set *set = parameter->allowed;
        uint32_t held = set->sequences | set->optional_tensors | set->optional_sequences;
        if (!((oc_value_type(value_at(node, port))->element ? held : set->tensors) >> dtype & 1))
            return false;
    }
    return loads((variant){node, chosen, dtype}) || !oc_node_loads_in_onnxruntime(node);
}

int64_t oc_newest_opset_of_onnxruntime(void) {
    const oc_schema *constant = oc_schema_find("", "Constant", 1);
    return constant->kernels[0].last_opset; /* it needs no kernel, so one row spans every opset */
}
