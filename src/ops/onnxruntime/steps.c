#include "ops/onnxruntime/steps.h"

static bool has_named(const oc_call *call, const char *name) {
    const oc_schema *schema = call->node->schema;
    for (size_t i = 0; i < schema->input_count; i++)
        if (oc_same(schema->inputs[i].name, name))
            return oc_has_input(call, i);
    for (size_t i = 0; i < schema->output_count; i++)
        if (oc_same(schema->outputs[i].name, name))
            return oc_has_output(call, i);
    return oc_call_int(call, name, 0) != 0;
}

bool oc_expect_without(oc_call *call, const char *const *names) {
    for (; *names; names++)
        if (has_named(call, *names))
            return oc_call_unsupported(call, "its '%s' is not supported", *names);
    return true;
}
