/* ONNX's own Attention and RotaryEmbedding. */
#include "../search/lowering.h"
#include "onnxclean/steps.h"

#include <inttypes.h>
#include <math.h>

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_LENGTHS };
enum { OUTPUT, PRESENT_KEY, PRESENT_VALUE, SCORES, OUTPUTS };
enum { SCALED, CAPPED, MASKED, NORMALIZED, STAGES };

static oc_value *as_heads(oc_steps *steps, size_t input, const char *count) {
    oc_value *x = oc_node_input(steps->node, input);
    if (oc_value_rank(x) == 4)
        return x;
    int64_t heads =
        oc_step_size(steps, "the number of heads", oc_dim_of(oc_node_int(steps->node, count, 0)));
    int64_t width = oc_step_size(steps, "the hidden size", oc_value_dim(x, 2));
    return oc_step_split_heads(steps, x, heads, width / heads);
}

static oc_value *as_input(oc_steps *steps, oc_value *heads) {
    oc_value *input = oc_node_input(steps->node, 0);
    if (!steps->has_declined && oc_value_rank(input) != 4) {
        int64_t count = oc_step_size(steps, "the number of heads", oc_value_dim(heads, 1));
        int64_t size = oc_step_size(steps, "the size of a head", oc_value_dim(heads, 3));
        heads = oc_step_join_heads(steps, heads, count, size);
    }
    return oc_step_like(steps, heads, input);
}

static oc_value *with_past(oc_steps *steps, size_t input, size_t past) {
    return oc_step(steps,
                   OC_OF(as_heads(steps, input, "kv_num_heads"), oc_node_input(steps->node, past)),
                   "(x, past) => (y) { y = if(given(past), Concat <axis = 2> (past, x), x) }");
}

/* Gives each head of the queries its own keys or values. */
static oc_value *for_each_head(oc_steps *steps, oc_value *shared, oc_value *queries) {
    enum { MOST_HEADS = 1 << 16 };
    shared = oc_step_like(steps, shared, queries);
    if (!shared || oc_dim_equal(oc_value_dim(shared, 1), oc_value_dim(queries, 1)))
        return shared;
    int64_t heads = oc_step_size(steps, "the number of heads", oc_value_dim(queries, 1));
    int64_t groups = oc_step_size(steps, "the number of heads", oc_value_dim(shared, 1));
    steps->has_declined |= heads > MOST_HEADS || heads % groups != 0;
    if (steps->has_declined)
        return NULL;
    int64_t *sources = oc_repeated_int(steps->rewriter, heads, 0);
    for (int64_t i = 0; i < heads; i++)
        sources[i] = i / (heads / groups);
    return oc_gathered(steps->rewriter, shared, 1,
                       oc_constant_ints(steps->rewriter, "heads", (size_t)heads, sources));
}

/* What the mask adds to the scores. It may end before the keys do. Before opset 24, one of width 1
 * is broadcast instead. */
static oc_value *bias_of_mask(oc_steps *steps, oc_value *keys, oc_value *lowest) {
    enum { FIRST_THAT_PADS_ALL = 24 };
    oc_value *mask = oc_node_input(steps->node, MASK);
    if (!mask)
        return NULL;
    bool may_broadcast = oc_node_version(steps->node) < FIRST_THAT_PADS_ALL;
    oc_value *bias =
        oc_step(steps, OC_OF(lowest, mask),
                "(lowest, mask) => (y) {\n"
                "    y = if(type(mask, bool), Where(mask, 0, lowest), CastLike(mask, lowest))\n"
                "}");
    if (!bias)
        return NULL;
    oc_dim width = oc_value_dim(mask, -1);
    bias = oc_unsqueezed_to(steps->rewriter, bias, 4);
    if (oc_value_rank(mask) == 0 || oc_dim_equal(width, oc_value_dim(keys, 2)) ||
        (may_broadcast && oc_dim_is(width, 1)))
        return bias;
    oc_value *own = oc_step_length(steps, bias, 3), *all = oc_step_length(steps, keys, 2);
    oc_value *pads = oc_step(steps, OC_OF(own, all),
                             "(own, all) => (y) {\n"
                             "    lack = if(is(%d, 1), Where(Equal(own, 1), 0, Sub(all, own)),\n"
                             "              Sub(all, own))\n"
                             "    y = Mul(lack, [0, 0, 0, 0, 0, 0, 0, 1])\n"
                             "}",
                             may_broadcast);
    if (pads && oc_value_constant(pads))
        pads = oc_constant(steps->rewriter, "pads", oc_value_constant(pads));
    return oc_step(steps, OC_OF(bias, pads, lowest), "(x, p, v) => (y) { y = Pad(x, p, v) }");
}

static oc_value *both(oc_steps *steps, oc_value *a, oc_value *b) {
    return a && b ? oc_step(steps, OC_OF(a, b), "(a, b) => (y) { y = And(a, b) }") : a ? a : b;
}

static int64_t window_size(const oc_node *node, const char *name) {
    int64_t size = oc_node_int(node, name, -1);
    return size > INT32_MAX ? -1 : size;
}

/* Which keys a query sees for their places alone. NULL if that is all of them. */
static oc_value *in_view(oc_steps *steps, oc_value *queries, oc_value *keys) {
    const oc_node *node = steps->node;
    oc_value *valid = oc_node_input(node, VALID_LENGTHS), *past = oc_node_input(node, PAST_KEY);
    int64_t left = window_size(node, "left_window_size");
    int64_t right = oc_node_int(node, "is_causal", 0) ? 0 : window_size(node, "right_window_size");
    if (!valid && left < 0 && right < 0)
        return NULL;
    oc_value *key = oc_step_places(steps, keys, 2), *seen = NULL;
    oc_value *first = past ? oc_step_length(steps, past, 2) : NULL;
    if (valid) {
        valid = oc_step(steps, OC_OF(valid), "(x) => (y) { y = Unsqueeze <axes = [1, 2, 3]> (x) }");
        seen = oc_step(steps, OC_OF(key, valid), "(key, end) => (y) { y = Less(key, end) }");
    }
    if (valid && !past)
        first = oc_step(steps, OC_OF(valid, oc_step_length(steps, queries, 2)),
                        "(end, count) => (y) { y = Sub(end, count) }");
    oc_value *own =
        oc_step(steps, OC_OF(oc_step_places(steps, queries, 2), first),
                "(query, first) => (y) { y = Add(Unsqueeze <axes = [0, 1, 3]> (query), first) }");
    if (right >= 0)
        seen =
            both(steps, seen,
                 oc_step(steps, OC_OF(key, own),
                         "(key, own) => (y) { y = Less(key, Add(own, %" PRId64 ")) }", right + 1));
    if (left >= 0)
        seen =
            both(steps, seen,
                 oc_step(steps, OC_OF(key, own),
                         "(key, own) => (y) { y = Less(own, Add(key, %" PRId64 ")) }", left + 1));
    return seen;
}

/* A query that may see no key gets zeros, where Softmax gives NaN. */
static oc_value *normalized(oc_steps *steps, oc_value *scores, oc_value *bias, oc_value *seen,
                            oc_value *lowest) {
    oc_value *weights = oc_step(steps, OC_OF(scores), "(x) => (y) { y = Softmax <axis = 3> (x) }");
    if (!bias && !oc_node_input(steps->node, VALID_LENGTHS) &&
        window_size(steps->node, "left_window_size") < 0)
        return weights;
    if (bias)
        seen =
            both(steps, seen,
                 oc_step(steps, OC_OF(bias, lowest), "(x, low) => (y) { y = Not(Equal(x, low)) }"));
    return oc_step(steps, OC_OF(weights, seen),
                   "(weights, seen) => (y) {\n"
                   "    count = ReduceSum <axes = [3]> (Cast <to = 1> (seen))\n"
                   "    y = Where(Less(count, 0.5), 0, weights)\n"
                   "}");
}

static bool has_known_inputs(oc_rewriter *rewriter, const oc_node *node) {
    OC_FOR_INPUTS(input, node)
        if (oc_value_rank(input) == OC_UNKNOWN_RANK || !oc_value_dtype(input))
            return oc_decline(rewriter, "the type or rank of an input is unknown");
    return !oc_node_always_fails(node);
}

static bool lower_attention(oc_rewriter *rewriter, oc_node *node) {
    if (!has_known_inputs(rewriter, node))
        return false;
    if (oc_node_float(node, "scale", 1) == 0)
        return oc_decline(rewriter, "runtimes differ on a scale of 0");
    oc_steps steps = {rewriter, node};
    oc_value *results[OUTPUTS], *stages[STAGES];
    oc_value *queries = oc_step_wide(&steps, as_heads(&steps, QUERY, "q_num_heads"));
    results[PRESENT_KEY] = with_past(&steps, KEY, PAST_KEY);
    results[PRESENT_VALUE] = with_past(&steps, VALUE, PAST_VALUE);
    oc_value *keys = for_each_head(&steps, results[PRESENT_KEY], queries);
    oc_value *values = for_each_head(&steps, results[PRESENT_VALUE], queries);
    if (steps.has_declined)
        return false;
    int64_t size = oc_node_attr(node, "scale")
                       ? 1
                       : oc_step_size(&steps, "the size of a head", oc_value_dim(queries, 3));
    stages[CAPPED] = stages[SCALED] = oc_step_scores(&steps, queries, keys, size);
    if (oc_node_float(node, "softcap", 0) > 0)
        stages[CAPPED] = oc_step(&steps, OC_OF(stages[SCALED]),
                                 "(x) => (y) { y = Mul(Tanh(Div(x, @softcap)), @softcap) }");
    oc_value *lowest = oc_number_like(rewriter, queries, -INFINITY);
    oc_value *bias = bias_of_mask(&steps, keys, lowest), *seen = in_view(&steps, queries, keys);
    stages[MASKED] = oc_step(&steps, OC_OF(stages[CAPPED], bias, seen, lowest),
                             "(x, bias, seen, lowest) => (y) {\n"
                             "    sum = Add(x, bias)\n"
                             "    y = if(given(seen), Where(seen, sum, lowest), sum)\n"
                             "}");
    stages[NORMALIZED] = normalized(&steps, stages[MASKED], bias, seen, lowest);
    results[OUTPUT] = as_input(&steps, oc_step(&steps, OC_OF(stages[NORMALIZED], values),
                                               "(w, v) => (y) { y = MatMul(w, v) }"));
    results[SCORES] = oc_step_like(&steps, stages[oc_node_int(node, "qk_matmul_output_mode", 0)],
                                   oc_node_input(node, QUERY));
    return !steps.has_declined && oc_replace_all(rewriter, node, results);
}

static oc_value *lower_rotary(oc_rewriter *rewriter, oc_node *node) {
    enum { INPUT, COSINES, SINES, POSITIONS };
    if (!has_known_inputs(rewriter, node))
        return NULL;
    oc_steps steps = {rewriter, node};
    oc_value *x = oc_step_wide(&steps, as_heads(&steps, INPUT, "num_heads"));
    if (!x)
        return NULL;
    int64_t size = oc_step_size(&steps, "the size of a head", oc_value_dim(x, 3));
    return as_input(&steps, oc_step_rotate(&steps, x, size, oc_node_input(node, POSITIONS),
                                           oc_node_input(node, COSINES), oc_node_input(node, SINES),
                                           oc_node_int(node, "interleaved", 0) != 0));
}

const oc_decomposition oc_attention_lowerings[] = {
    {"Attention", .changes = OC_LAST_BITS, .rule = lower_attention},
    {"RotaryEmbedding", lower_rotary, .changes = OC_LAST_BITS},
    {0},
};
