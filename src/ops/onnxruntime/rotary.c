/* onnxruntime's RotaryEmbedding. */
#include "ops/onnxruntime/heads.h"

enum { INPUT, PLACES, COSINES, SINES };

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
