#include "ops/onnxruntime/steps.h"

#include <stdarg.h>

oc_value *oc_step(oc_steps *steps, size_t count, oc_value *const *inputs, const char *format, ...) {
    if (steps->has_declined)
        return NULL;
    oc_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text =
        oc_scratch_format(steps->rewriter, "%s", oc_arena_vformat(&arena, format, arguments));
    va_end(arguments);
    oc_arena_clear(&arena);
    oc_value *result = oc_emit_formula(steps->rewriter, steps->node, text, count, inputs);
    steps->has_declined = !result;
    return result;
}

int64_t oc_step_size(oc_steps *steps, const char *what, oc_dim size) {
    int64_t number = 0;
    if (oc_dim_is_number(size, &number) && number > 0)
        return number;
    if (!steps->has_declined)
        oc_decline(steps->rewriter, "%s is open or 0", what);
    steps->has_declined = true;
    return 1;
}

oc_value *oc_step_wide(oc_steps *steps, oc_value *value) {
    return value ? oc_step(steps, OC_OF(value), "(x) => (y) { y = wide(x) }") : NULL;
}

oc_value *oc_step_like(oc_steps *steps, oc_value *value, oc_value *like) {
    return value ? oc_step(steps, OC_OF(value, like), "(x, t) => (y) { y = CastLike(x, t) }")
                 : NULL;
}

oc_value *oc_step_length(oc_steps *steps, oc_value *value, int axis) {
    return oc_step(steps, OC_OF(value), "(x) => (y) { y = Gather(Shape(x), %d) }", axis);
}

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
