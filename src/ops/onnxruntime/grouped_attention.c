/* onnxruntime's GroupQueryAttention. Its cache is a buffer that each row of the batch fills to a
 * length of its own, so the new keys are not simply appended. */
#include "ops/onnxruntime/heads.h"

enum {
    QUERIES,
    KEYS,
    VALUES,
    PAST_KEYS,
    PAST_VALUES,
    LAST_PLACES,
    TOTAL,
    COSINES,
    SINES,
    PLACES,
    BIAS,
    SINKS
};

static bool expect_covered(oc_call *call) {
    static const char *const lacking[] = {
        "k_scale",   "v_scale",   "q_norm_weight",      "k_norm_weight",        "query_seqlens",
        "output_qk", "qk_output", "kv_cache_bit_width", "sliding_window_cache", NULL};
    if (!oc_same(oc_call_string(call, "k_quant_type", ""), "NONE") ||
        !oc_same(oc_call_string(call, "v_quant_type", ""), "NONE"))
        return oc_call_unsupported(call, "a quantized cache is not supported");
    for (size_t i = PAST_KEYS; i <= PAST_VALUES; i++)
        if (oc_has_input(call, i) && oc_input_dtype(call, i) != oc_input_dtype(call, QUERIES))
            return oc_call_unsupported(call, "its cache has another type than its queries");
    if (oc_has_input(call, KEYS) != oc_has_input(call, VALUES) ||
        oc_has_input(call, PAST_KEYS) != oc_has_input(call, PAST_VALUES))
        return oc_call_fail(call, "it has keys without values, or values without keys");
    int64_t window = oc_call_int(call, "local_window_size", -1),
            causal = oc_call_int(call, "causal", 1);
    if ((window < 1 && window != -1) || (causal != 1 && (causal != 0 || window != -1)) ||
        oc_call_float(call, "softcap", 0) < 0)
        return oc_call_unsupported(call, "this window or softcap is not supported");
    return oc_expect_without(call, lacking);
}

static bool expect_tables(oc_call *call, oc_dim size) {
    if (oc_call_int(call, "do_rotary", 0) != 1)
        return true;
    if (!oc_has_input(call, COSINES) || !oc_has_input(call, SINES))
        return oc_call_fail(call, "do_rotary needs cosines and sines");
    return oc_expect_rank(call, COSINES, 2, 2) &&
           oc_expect_shape(call, SINES, 2, oc_input_dims(call, COSINES)) &&
           oc_expect_shape(call, PLACES, 2, oc_input_dims(call, QUERIES)) &&
           (!oc_dim_less(size, oc_dim_mul(oc_input_dims(call, COSINES)[1], oc_dim_of(2))) ||
            oc_call_fail(call, "its tables are wider than half a head"));
}

static bool expect_lengths(oc_call *call, oc_dim tokens, oc_dim total, oc_dim room) {
    if (!call->is_running)
        return true;
    const oc_tensor *last_places = oc_input(call, LAST_PLACES);
    bool is_prompt = oc_dim_equal(tokens, total);
    oc_dim past = oc_has_input(call, PAST_KEYS) ? oc_input_dims(call, PAST_KEYS)[2] : oc_dim_of(0);
    for (int64_t row = 0; row < last_places->count; row++) {
        oc_dim length = oc_dim_of(oc_tensor_int(last_places, row) + 1);
        if (oc_dim_less(length, is_prompt ? oc_dim_of(1) : tokens) || oc_dim_less(room, length) ||
            (!is_prompt && oc_dim_less(oc_dim_add(past, tokens), length)))
            return oc_call_fail(call, "seqlens_k does not fit its tokens and its cache");
    }
    return oc_expect_at_least(call, "total_sequence_length", total, oc_max(tokens.number, 1));
}

static oc_dim head_size(oc_dim width, int64_t heads, int64_t shared, bool is_packed) {
    oc_dim count =
        oc_dim_add(oc_dim_of(heads), oc_dim_mul(oc_dim_of(shared), oc_dim_of(is_packed ? 2 : 0)));
    return oc_dim_floor_div(width, count);
}

static bool infer_grouped(oc_call *call) {
    if (!expect_covered(call) || !oc_expect_rank(call, QUERIES, 3, 3) ||
        !oc_expect_rank(call, LAST_PLACES, 1, 2) || !oc_expect_scalar(call, TOTAL))
        return false;
    const oc_dim *q = oc_input_dims(call, QUERIES);
    int64_t heads = oc_call_int(call, "num_heads", 0),
            shared = oc_call_int(call, "kv_num_heads", 0);
    if (heads < 1 || heads > UINT16_MAX || shared < 1 || heads % shared != 0)
        return oc_call_fail(call, "kv_num_heads must divide num_heads");
    bool is_packed = !oc_has_input(call, KEYS);
    oc_dim size = head_size(q[2], heads, shared, is_packed), any = oc_dim_unknown();
    oc_dim width = oc_dim_mul(size, oc_dim_of(heads)),
           shared_width = oc_dim_mul(size, oc_dim_of(shared));
    oc_dim total = oc_scalar_dim(call, TOTAL), past = any;
    if (!oc_unify(call, "the width of its queries and that of its heads", q[2],
                  is_packed ? oc_dim_add(width, oc_dim_add(shared_width, shared_width)) : width,
                  NULL))
        return false;
    if (oc_has_input(call, PAST_KEYS) && oc_input_rank(call, PAST_KEYS) == 4)
        past = oc_input_dims(call, PAST_KEYS)[2];
    if (!is_packed && oc_input_rank(call, KEYS) == 3 &&
        oc_dim_differs(oc_input_dims(call, KEYS)[1], q[1]))
        return oc_call_unsupported(call,
                                   "keys that are not as many as the queries are not supported");
    oc_dim room = oc_has_input(call, PAST_KEYS) ? oc_dim_max(past, total) : total;
    for (size_t i = KEYS; i <= VALUES; i++) {
        if (!oc_expect_shape(call, i, OC_DIMS(q[0], q[1], shared_width)) ||
            !oc_expect_shape(call, PAST_KEYS + i - KEYS,
                             OC_DIMS(q[0], oc_dim_of(shared), past, size)))
            return false;
        oc_set_output_dtype(call, i, oc_input_dtype(call, QUERIES));
        oc_set_output_shape(call, i, OC_DIMS(q[0], oc_dim_of(shared), room, size));
    }
    oc_set_output_shape(call, 0, OC_DIMS(q[0], q[1], width));
    return oc_expect_shape(call, LAST_PLACES, oc_input_rank(call, LAST_PLACES),
                           (oc_dim[]){q[0], oc_dim_of(1)}) &&
           expect_tables(call, size) && oc_expect_shape(call, SINKS, OC_DIMS(oc_dim_of(heads))) &&
           oc_expect_shape(call, BIAS, OC_DIMS(any, any, q[1], total)) &&
           oc_expect_broadcast_to(call, BIAS, OC_DIMS(q[0], oc_dim_of(heads), q[1], total)) &&
           expect_lengths(call, q[1], total, room);
}

/* Where things lie in the cache. All are int64, and broadcast to [batch, 1, query, key]. */
typedef struct {
    oc_value *tokens;         /* how many are new */
    oc_value *is_prompt;      /* they are all there is, though a row may end in padding */
    oc_value *ends, *starts;  /* of each row, and of its new tokens */
    oc_value *queries, *keys; /* their places */
} layout;

static layout lay_out(oc_steps *steps) {
    const oc_node *node = steps->node;
    layout l = {oc_step_length(steps, oc_node_input(node, QUERIES), 1)};
    oc_value *total = oc_step(steps, OC_OF(oc_node_input(node, TOTAL)),
                              "(x) => (y) { n = Cast <to = 7> (x)\n"
                              "    y = if(rank(x, 0), n, Gather(Reshape(n, [1]), 0)) }");
    l.is_prompt = oc_step(steps, OC_OF(l.tokens, total), "(a, b) => (y) { y = Equal(a, b) }");
    l.ends = oc_step(steps, OC_OF(oc_node_input(node, LAST_PLACES)),
                     "(last) => (y) { y = Add(Cast <to = 7> (Reshape(last, [0, 1, 1, 1])), 1) }");
    l.starts =
        oc_step(steps, OC_OF(l.ends, l.tokens, l.is_prompt),
                "(ends, tokens, is_prompt) => (y) { y = Where(is_prompt, 0, Sub(ends, tokens)) }");
    l.queries = oc_step(steps, OC_OF(l.starts, l.tokens),
                        "(starts, tokens) => (y) {\n"
                        "    y = Add(starts, Unsqueeze <axes = [1]> (Range(0, tokens, 1)))\n"
                        "}");
    l.keys =
        oc_step(steps, OC_OF(total, oc_node_input(node, PAST_KEYS)),
                "(total, past) => (y) {\n"
                "    y = Range(0, if(given(past), Max(total, Gather(Shape(past), 2)), total), 1)\n"
                "}");
    return l;
}

/* In a prompt, only the first of the stated places counts. */
static oc_value *rotary_places(oc_steps *steps, const layout *l) {
    return oc_step(steps, OC_OF(l->queries, l->is_prompt, oc_node_input(steps->node, PLACES)),
                   "(queries, is_prompt, stated) => (y) {\n"
                   "    own = Squeeze <axes = [1, 3]> (queries)\n"
                   "    first = Slice(stated, [0, 0], [1, 1])\n"
                   "    y = if(given(stated), Where(is_prompt, Add(own, first), stated), own)\n"
                   "}");
}

/* Each row has its past, then its new tokens, then zeros. */
static oc_value *cached(oc_steps *steps, const layout *l, oc_value *past, oc_value *x,
                        int64_t heads, int64_t size) {
    return oc_step(
        steps, OC_OF(x, past, l->keys, l->starts, l->tokens),
        "(x, past, keys, starts, tokens) => (y) {\n"
        "    pool = if(given(past), Concat <axis = 2> (wide(past), x), x)\n"
        "    place = Unsqueeze <axes = [1]> (keys)\n"
        "    is_filled = Less(place, Add(starts, tokens))\n"
        "    skipped = Sub(Sub(Gather(Shape(pool), 2), tokens), starts)\n"
        "    source = Where(Less(place, starts), place, Where(is_filled, Add(place, skipped), 0))\n"
        "    taken = GatherElements <axis = 2> (pool, Expand(source, [1, %" PRId64 ", 1, %" PRId64
        "]))\n"
        "    y = Where(is_filled, taken, 0)\n"
        "}",
        heads, size);
}

static oc_value *repeated(oc_steps *steps, oc_value *x, int64_t shared, int64_t heads) {
    if (shared == heads)
        return x;
    int64_t *sources = oc_repeated_int(steps->rewriter, heads, 0);
    for (int64_t head = 0; head < heads; head++)
        sources[head] = head / (heads / shared);
    return oc_step(steps,
                   OC_OF(x, oc_constant_ints(steps->rewriter, "heads", (size_t)heads, sources)),
                   "(x, sources) => (y) { y = Gather <axis = 1> (x, sources) }");
}

/* A sink is one more score, which has no value. */
static oc_value *softmax(oc_steps *steps, oc_value *scores) {
    oc_value *sinks = oc_node_input(steps->node, SINKS);
    if (!sinks && oc_node_int(steps->node, "smooth_softmax", 0) != 1)
        return oc_step(steps, OC_OF(scores), "(x) => (y) { y = Softmax <axis = 3> (x) }");
    return oc_step(
        steps, OC_OF(scores, sinks),
        "(x, sinks) => (y) {\n"
        "    shape = Shape(Slice(x, [0], [1], [3]))\n"
        "    column = Expand(if(given(sinks), along(wide(sinks), x, 1), 0.0), shape)\n"
        "    y = Slice(Softmax <axis = 3> (Concat <axis = 3> (x, column)), [0], [-1], [3])\n"
        "}");
}

/* The bias ends at the total length, where the buffer may go on. */
static oc_value *weights_of(oc_steps *steps, const layout *l, oc_value *scores) {
    oc_value *is_seen =
        oc_step(steps, OC_OF(l->keys, l->queries, l->ends),
                "(keys, queries, ends) => (y) {\n"
                "    end = if(is(@causal, 1), Min(Add(queries, 1), ends), ends)\n"
                "    is_before = Less(keys, end)\n"
                "    y = if(is(@local_window_size, -1), is_before,\n"
                "           And(is_before, Not(Less(keys, Sub(end, @local_window_size)))))\n"
                "}");
    oc_value *masked = oc_step(
        steps, OC_OF(scores, oc_node_input(steps->node, BIAS), l->keys, is_seen),
        "<softcap = 0> (raw, bias, keys, is_seen) => (y) {\n"
        "    capped = if(is(@softcap, 0), raw, Mul(Tanh(Div(raw, @softcap)), @softcap))\n"
        "    added = Gather <axis = 3> (wide(bias), Min(keys, Sub(Gather(Shape(bias), 3), 1)))\n"
        "    y = Where(is_seen, if(given(bias), Add(capped, added), capped), -inf)\n"
        "}");
    return softmax(steps, masked);
}

/* Keys that are not as many as the queries have another meaning, so they must fail to run. */
static oc_value *separate_part(oc_steps *steps, size_t index, int64_t width) {
    oc_value *q = oc_node_input(steps->node, QUERIES), *part = oc_node_input(steps->node, index);
    if (oc_dim_equal(oc_value_dim(q, 1), oc_value_dim(part, 1)))
        return part;
    return oc_step(steps, OC_OF(part, q),
                   "(x, q) => (y) {\n"
                   "    y = Reshape(x, Concat <axis = 0> (Gather(Shape(q), [0, 1]), [%" PRId64
                   "]))\n"
                   "}",
                   width);
}

static bool build_grouped(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_steps steps = {rewriter, node};
    oc_value *input = oc_node_input(node, QUERIES), *parts[VALUES + 1];
    int64_t heads = oc_node_int(node, "num_heads", 1),
            shared = oc_node_int(node, "kv_num_heads", 1);
    bool is_packed = !oc_node_input(node, KEYS);
    int64_t size = oc_step_size(&steps, "the size of a head",
                                head_size(oc_value_dim(input, 2), heads, shared, is_packed));
    layout l = lay_out(&steps);
    oc_value *places = oc_node_int(node, "do_rotary", 0) == 1 ? rotary_places(&steps, &l) : NULL;
    int64_t first = 0;
    for (size_t i = QUERIES; i <= VALUES; i++) {
        int64_t count = i == QUERIES ? heads : shared;
        oc_value *x = is_packed      ? oc_step_part(&steps, input, first, count * size)
                      : i == QUERIES ? input
                                     : separate_part(&steps, i, count * size);
        first += count * size;
        x = oc_step_split_heads(&steps, oc_step_wide(&steps, x), count, size);
        if (places && i != VALUES)
            x = oc_step_rotate(&steps, x, size, places, oc_node_input(node, COSINES),
                               oc_node_input(node, SINES),
                               oc_node_int(node, "rotary_interleaved", 0) == 1);
        if (i != QUERIES) {
            x = cached(&steps, &l, oc_node_input(node, PAST_KEYS + i - KEYS), x, count, size);
            results[i] = oc_step_like(&steps, x, input);
        }
        parts[i] = repeated(&steps, x, count, heads);
    }
    oc_value *weights =
        weights_of(&steps, &l, oc_step_scores(&steps, parts[QUERIES], parts[KEYS], size));
    oc_value *mixed =
        oc_step(&steps, OC_OF(weights, parts[VALUES]), "(w, v) => (y) { y = MatMul(w, v) }");
    results[0] = oc_step_like(&steps, oc_step_join_heads(&steps, mixed, heads, size), input);
    return !steps.has_declined;
}

/* As if the cache were full, and no key masked. */
static oc_dim terms_of_grouped(const oc_node *node) {
    const oc_value *present = oc_node_output(node, KEYS), *past = oc_node_input(node, PAST_KEYS);
    oc_dim keys = present ? oc_value_dim(present, 2) : oc_dim_unknown();
    if (!oc_dim_is_number(oc_dim_as_declared(keys), NULL))
        keys = oc_dim_add(oc_value_dim(oc_node_input(node, QUERIES), 1),
                          past ? oc_value_dim(past, 2) : oc_dim_of(0));
    return oc_dim_add(keys, keys);
}

const oc_operator oc_grouped_attention_ops[] = {
    OC_OP("GroupQueryAttention", OC_LAYER, infer_grouped, oc_run_body, OC_BLURS,
          .multiply_adds = terms_of_grouped, OC_EXPANDS(12, build_grouped)),
    {0},
};
