/* onnxruntime's RotaryEmbedding, and the rotation that GroupQueryAttention shares with it. */
#include "ops/onnxruntime/heads.h"

enum { INPUT, PLACES, COSINES, SINES };

static oc_value *every_step(oc_steps *steps, oc_value *x, int64_t first, int64_t end, int step) {
    return oc_step(steps, OC_OF(x),
                   "(x) => (y) { y = Slice(x, [%" PRId64 "], [%" PRId64 "], [-1], [%d]) }", first,
                   end, step);
}

oc_value *oc_step_rotate(oc_steps *steps, oc_value *x, int64_t size, oc_value *places,
                         oc_value *cosines, oc_value *sines, bool is_interleaved) {
    int64_t pairs = oc_step_size(steps, "the width of its cosines", oc_value_dim(cosines, 1));
    int step = is_interleaved ? 2 : 1;
    oc_value *firsts = every_step(steps, x, 0, step * pairs, step);
    oc_value *seconds = every_step(steps, x, is_interleaved ? 1 : pairs, 2 * pairs, step);
    oc_value *turned =
        oc_step(steps, OC_OF(firsts, seconds, places, cosines, sines),
                "(a, b, places, cosines, sines) => (y) {\n"
                "    at = Unsqueeze <axes = [1]> (places)\n"
                "    c = wide(Gather(cosines, at))  s = wide(Gather(sines, at))\n"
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

/* Unless rotary_embedding_dim says otherwise, the tables are half a head wide. */
static oc_dim head_size(const oc_type *x, oc_dim pairs, int64_t heads, int64_t turned) {
    return turned == 0    ? oc_dim_mul(pairs, oc_dim_of(2))
           : x->rank == 4 ? x->dims[3]
                          : oc_dim_floor_div(x->dims[2], oc_dim_of(oc_max(heads, 1)));
}

static bool infer_rotary(oc_call *call) {
    if (!oc_expect_without(call, (const char *[]){"is_packed_batching", NULL}) ||
        !oc_expect_rank(call, INPUT, 3, 4) || !oc_expect_rank(call, PLACES, 0, 2) ||
        !oc_expect_rank(call, COSINES, 2, 2) ||
        !oc_expect_shape(call, SINES, 2, oc_input_dims(call, COSINES)))
        return false;
    if (oc_call_float(call, "scale", 1) != 1)
        return oc_call_unsupported(call, "its 'scale' is not supported");
    int64_t rank = oc_input_rank(call, INPUT), heads = oc_call_int(call, "num_heads", 0);
    int64_t turned = oc_call_int(call, "rotary_embedding_dim", 0);
    const oc_dim *x = oc_input_dims(call, INPUT);
    oc_dim pairs = oc_input_dims(call, COSINES)[1];
    oc_dim size = head_size(call->inputs[INPUT].type, pairs, heads, turned);
    oc_dim count = heads ? oc_dim_of(heads) : rank == 4 ? x[1] : oc_dim_floor_div(x[2], size);
    bool fits = rank == 4 ? !oc_dim_differs(x[1], count) && !oc_dim_differs(x[3], size)
                          : !oc_dim_differs(x[2], oc_dim_mul(count, size));
    if (!fits || (turned && (heads < 1 || oc_dim_less(size, oc_dim_of(turned)) ||
                             oc_dim_differs(oc_dim_mul(pairs, oc_dim_of(2)), oc_dim_of(turned)))))
        return oc_call_unsupported(call, "its tables are not half as wide as what it turns");
    return (oc_input_rank(call, PLACES) == 2
                ? oc_expect_shape(call, PLACES, OC_DIMS(x[0], x[rank - 2]))
                : oc_expect_scalar(call, PLACES)) &&
           oc_infer_same_shape(call);
}

static bool build_rotary(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_steps steps = {rewriter, node};
    oc_value *input = oc_node_input(node, INPUT), *places = oc_node_input(node, PLACES);
    oc_value *cosines = oc_node_input(node, COSINES);
    bool has_heads = oc_value_rank(input) == 4;
    int64_t width = oc_step_size(&steps, "the width of its input", oc_value_dim(input, -1));
    int64_t size = oc_step_size(&steps, "the size of a head",
                                head_size(oc_value_type(input), oc_value_dim(cosines, 1),
                                          oc_node_int(node, "num_heads", 0),
                                          oc_node_int(node, "rotary_embedding_dim", 0)));
    if (oc_value_rank(places) < 2) /* the place of the first token */
        places = oc_step(&steps, OC_OF(places, oc_step_length(&steps, input, has_heads ? 2 : 1)),
                         "(first, count) => (y) {\n"
                         "    y = Add(Unsqueeze <axes = [0]> (Range(0, count, 1)), first)\n"
                         "}");
    oc_value *x = oc_step_wide(&steps, input);
    x = has_heads ? x : oc_step_split_heads(&steps, x, width / size, size);
    x = oc_step_rotate(&steps, x, size, places, cosines, oc_node_input(node, SINES),
                       oc_node_int(node, "interleaved", 0) == 1);
    x = has_heads ? x : oc_step_join_heads(&steps, x, width / size, size);
    results[0] = oc_step_like(&steps, x, input);
    return !steps.has_declined;
}

const oc_operator oc_microsoft_rotary_ops[] = {
    OC_OP("RotaryEmbedding", OC_OTHER, infer_rotary, oc_run_body, OC_BLURS,
          OC_EXPANDS(OC_FIRST_FOR_ATTENTION, build_rotary)),
    {0},
};
