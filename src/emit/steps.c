#include "onnxclean/steps.h"

#include "base/text.h"

#include <inttypes.h>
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
    int64_t size = steps->has_declined ? -1 : oc_axis_size(value, axis);
    return size >= 0
               ? oc_scalar(steps->rewriter, "size", OC_INT64, (double)size)
               : oc_step(steps, OC_OF(value), "(x) => (y) { y = Gather(Shape(x), %d) }", axis);
}

oc_value *oc_step_places(oc_steps *steps, oc_value *value, int axis) {
    enum { MOST_STORED = 1 << 16 };
    int64_t size = steps->has_declined ? -1 : oc_axis_size(value, axis);
    if (size >= 0 && size <= MOST_STORED)
        return oc_constant_ints(steps->rewriter, "places", (size_t)size,
                                oc_int_range(steps->rewriter, 0, size).items);
    return oc_step(steps, OC_OF(oc_step_length(steps, value, axis)),
                   "(count) => (y) { y = Range(0, count, 1) }");
}

oc_value *oc_step_part(oc_steps *steps, oc_value *x, int64_t first, int64_t count) {
    return x ? oc_step(steps, OC_OF(x),
                       "(x) => (y) { y = Slice(x, [%" PRId64 "], [%" PRId64 "], [-1]) }", first,
                       first + count)
             : NULL;
}
