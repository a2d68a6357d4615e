/* The steps that all kinds of attention share. */
#include "onnxclean/steps.h"

#include <inttypes.h>
#include <math.h>

oc_value *oc_step_split_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Transpose <perm = [0, 2, 1, 3]> (\n"
                   "    Reshape(x, [0, 0, %" PRId64 ", %" PRId64 "])) }",
                   heads, size);
}

oc_value *oc_step_join_heads(oc_steps *steps, oc_value *x, int64_t heads, int64_t size) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Reshape(Transpose <perm = [0, 2, 1, 3]> (x),\n"
                   "                         [0, 0, %" PRId64 "]) }",
                   heads * size);
}

oc_value *oc_step_scores(oc_steps *steps, oc_value *queries, oc_value *keys, int64_t size) {
    if (steps->has_declined)
        return NULL;
    float stated = oc_node_float(steps->node, "scale", 0);
    oc_value *scale = oc_scalar(steps->rewriter, "scale", oc_value_dtype(queries),
                                stated != 0 ? stated : 1 / sqrt((double)size));
    return oc_step(steps, OC_OF(queries, keys, scale),
                   "(q, k, scale) => (y) {\n"
                   "    y = Mul(MatMul(q, Transpose <perm = [0, 1, 3, 2]> (k)), scale)\n"
                   "}");
}

static oc_value *every_step(oc_steps *steps, oc_value *x, int64_t first, int64_t end, int step) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Slice(x, [%" PRId64 "], [%" PRId64 "], [-1], [%d]) }", first,
                   end, step);
}

oc_value *oc_step_rotate(oc_steps *steps, oc_value *x, int64_t size, oc_value *places,
                         oc_value *cosines, oc_value *sines, bool is_interleaved) {
    int64_t pairs = oc_step_size(steps, "the width of its cosines", oc_value_dim(cosines, -1));
    int step = is_interleaved ? 2 : 1;
    oc_value *firsts = every_step(steps, x, 0, step * pairs, step);
    oc_value *seconds = every_step(steps, x, is_interleaved ? 1 : pairs, 2 * pairs, step);
    oc_value *turned =
        oc_step(steps, OC_OF(firsts, seconds, places, cosines, sines),
                "(a, b, places, cosines, sines) => (y) {\n"
                "    at = Unsqueeze <axes = [1]> (places)\n"
                "    c = wide(if(given(places), Gather(cosines, at),\n"
                "                Unsqueeze <axes = [1]> (cosines)))\n"
                "    s = wide(if(given(places), Gather(sines, at),\n"
                "                Unsqueeze <axes = [1]> (sines)))\n"
                "    first = Sub(Mul(a, c), Mul(b, s))  second = Add(Mul(b, c), Mul(a, s))\n"
                "    y = if(is(%d, 1), Concat <axis = 3> (first, second),\n"
                "           Reshape(Concat <axis = 4> (Unsqueeze <axes = [4]> (first),\n"
                "                                      Unsqueeze <axes = [4]> (second)),\n"
                "                   [0, 0, 0, %" PRId64 "]))\n"
                "}",
                step, 2 * pairs);
    if (2 * pairs == size)
        return turned;
    oc_value *rest = oc_step_part(steps, x, 2 * pairs, size - 2 * pairs);
    return oc_step(steps, OC_OF(turned, rest), "(a, b) => (y) { y = Concat <axis = 3> (a, b) }");
}
