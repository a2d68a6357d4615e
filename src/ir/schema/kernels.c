/* Whether onnxruntime has a kernel for a node. */
#include "base/text.h"
#include "ir/graph.h"

static const oc_value *argument(const oc_node *node, const char *parameter) {
    const oc_schema *schema = node->schema;
    for (size_t i = 0; i < schema->input_count; i++)
        if (oc_same(schema->inputs[i].name, parameter))
            return oc_node_input(node, i);
    for (size_t i = 0; i < schema->output_count; i++)
        if (oc_same(schema->outputs[i].name, parameter))
            return oc_node_output(node, i);
    return NULL;
}

static bool fits(const oc_value *value, uint32_t dtypes) {
    oc_type_set allowed = {.tensors = dtypes, .maps = true};
    return !value || oc_type_set_allows(&allowed, oc_innermost_type(oc_value_type(value)));
}

static bool runs(const oc_runtime_kernel *kernel, const oc_node *node) {
    if (node->opset < kernel->first_opset || node->opset > kernel->last_opset)
        return false;
    for (size_t i = 0; i < kernel->count; i++)
        if (!fits(argument(node, kernel->types[i].parameter), kernel->types[i].dtypes))
            return false;
    return true;
}

bool oc_node_loads_in_onnxruntime(const oc_node *node) {
    if (!oc_schema_is_standard(node->schema))
        return true;
    for (size_t i = 0; i < node->schema->kernel_count; i++)
        if (runs(&node->schema->kernels[i], node))
            return true;
    return false;
}

int64_t oc_newest_opset_of_onnxruntime(void) {
    const oc_schema *constant = oc_schema_find("", "Constant", 1);
    return constant->kernels[0].last_opset; /* it needs no kernel, so one row spans every opset */
}
