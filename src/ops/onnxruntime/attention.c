/* onnxruntime's Attention and MultiHeadAttention. Their masks do not remove a key: they add a low
 * number to its score, which decides what a wholly masked row gives. */
#include "ops/onnxruntime/heads.h"

enum { QUERIES, KEYS, VALUES, PARTS };

typedef struct {
    oc_value *parts[PARTS]; /* as heads, with the past in front */
    oc_value *past_keys, *mask, *bias;
    int64_t heads, size, value_size;
} attention;

/* One of rank 1 holds where each row ends, and after that perhaps where each starts. One of rank 2
 * that is 1 wide is ignored. */
static bool expect_mask(oc_call *call, size_t index, oc_dim batch, oc_dim queries, oc_dim keys) {
    if (!oc_has_input(call, index))
        return true;
    const oc_dim *dims = oc_input_dims(call, index);
    switch (oc_input_rank(call, index)) {
    case 1:
        return !oc_dim_differs(dims[0], batch) ||
               !oc_dim_differs(dims[0], oc_dim_add(batch, batch)) ||
               oc_call_unsupported(call, "a mask of packed sequences is not supported");
    case 2:
        return !oc_dim_differs(dims[1], oc_dim_of(1))
                   ? oc_expect_broadcast_to(call, index, OC_DIMS(batch, keys))
                   : oc_expect_shape(call, index, OC_DIMS(batch, keys));
    case 3: return oc_expect_shape(call, index, OC_DIMS(batch, queries, keys));
    default: return oc_call_unsupported(call, "a mask of this rank is not supported");
    }
}

static bool expect_masks(oc_call *call, size_t mask, size_t bias, oc_dim keys) {
    const oc_dim *x = oc_input_dims(call, 0);
    oc_dim any = oc_dim_unknown(), heads = oc_dim_of(oc_call_int(call, "num_heads", 0));
    return expect_mask(call, mask, x[0], x[1], keys) &&
           oc_expect_shape(call, bias, OC_DIMS(any, any, x[1], keys)) &&
           oc_expect_broadcast_to(call, bias, OC_DIMS(x[0], heads, x[1], keys));
}

static const char kept_by_bounds[] =
    "(mask, q, k) => (y) {\n"
    "    batch = Gather(Shape(q), [0])  twice = Add(batch, batch)\n"
    "    bounds = Cast <to = 7> (mask)\n"
    "    ends = Slice(bounds, [0], batch)\n"
    "    starts = Mul(Slice(Concat <axis = 0> (bounds, bounds), batch, twice),\n"
    "                 Cast <to = 7> (Equal(Shape(mask), twice)))\n"
    "    key = Range(0, Gather(Shape(k), 2), 1)\n"
    "    y = And(Less(key, Unsqueeze <axes = [1, 2, 3]> (ends)),\n"
    "            Not(Less(key, Unsqueeze <axes = [1, 2, 3]> (starts))))\n"
    "}";
static const char kept_by_ends[] =
    "(mask, q, k) => (y) {\n"
    "    ends = Unsqueeze <axes = [1, 2, 3]> (Cast <to = 7> (mask))\n"
    "    y = Less(Range(0, Gather(Shape(k), 2), 1), ends)\n"
    "}";
static const char kept_by_key[] =
    "(mask) => (y) {\n"
    "    y = Unsqueeze <axes = [1, 2]> (Or(Greater(mask, 0), Equal(Gather(Shape(mask), 1), 1)))\n"
    "}";
static const char kept_by_pair[] =
    "(mask) => (y) { y = Unsqueeze <axes = [1]> (Greater(mask, 0)) }";

/* What the masks add to the scores, or NULL. The last query sees all keys, however many. */
static oc_value *penalties(oc_steps *steps, const attention *a) {
    static const char *const kept_at_rank[] = {NULL, kept_by_bounds, kept_by_key, kept_by_pair};
    oc_value *q = a->parts[QUERIES], *k = a->parts[KEYS], *sum = NULL;
    oc_value *zero = oc_scalar(steps->rewriter, "zero", OC_FLOAT, 0);
    oc_value *low = oc_scalar(steps->rewriter, "masked", OC_FLOAT,
                              oc_node_float(steps->node, "mask_filter_value", -10000));
    if (a->mask) {
        bool has_only_ends =
            oc_value_rank(a->mask) == 1 &&
            oc_dim_equal(oc_value_dim(a->mask, 0), oc_value_dim(oc_node_input(steps->node, 0), 0));
        oc_value *kept =
            oc_step(steps, OC_OF(a->mask, q, k), "%s",
                    has_only_ends ? kept_by_ends : kept_at_rank[oc_value_rank(a->mask)]);
        sum = oc_step(steps, OC_OF(zero, kept, low),
                      "(zero, kept, low) => (y) { y = Where(kept, zero, low) }");
    }
    if (oc_node_int(steps->node, "unidirectional", 0) == 1)
        sum = oc_step(
            steps, OC_OF(sum ? sum : zero, q, k, a->past_keys),
            "(sum, q, k, past) => (y) {\n"
            "    count = Gather(Shape(q), 2)\n"
            "    own = Unsqueeze <axes = [1]> (Range(0, count, 1))\n"
            "    place = if(given(past), Add(own, Gather(Shape(past), 2)), own)\n"
            "    is_later = Greater(Range(0, Gather(Shape(k), 2), 1), place)\n"
            "    y = Where(And(is_later, Less(own, Sub(count, 1))), -3.4028234663852886e38, sum)\n"
            "}");
    return sum;
}

static oc_value *like_output(oc_steps *steps, oc_value *value) {
    return steps->has_declined
               ? NULL
               : oc_cast_to(steps->rewriter, value, oc_value_dtype(oc_node_output(steps->node, 0)));
}

static oc_value *attend(oc_steps *steps, const attention *a) {
    oc_value *scores = oc_step_scores(steps, a->parts[QUERIES], a->parts[KEYS], a->size);
    oc_value *added = penalties(steps, a);
    oc_value *mixed =
        oc_step(steps, OC_OF(scores, a->bias, added, a->parts[VALUES]),
                "(scores, bias, added, v) => (y) {\n"
                "    y = MatMul(Softmax <axis = 3> (Add(Add(scores, wide(bias)), added)), v)\n"
                "}");
    return like_output(steps, oc_step_join_heads(steps, mixed, a->heads, a->value_size));
}

static oc_value *behind(oc_steps *steps, oc_value *past, oc_value *x) {
    return past ? oc_step(steps, OC_OF(past, x),
                          "(past, x) => (y) { y = Concat <axis = 2> (wide(past), x) }")
                : x;
}

/* Attention. */

enum { WEIGHTS = 1, WEIGHTS_BIAS };

static oc_dim width_of_part(const oc_attr *stated, oc_dim all, int part) {
    return oc_attr_count(stated) == PARTS ? oc_dim_of(oc_attr_ints(stated)[part])
                                          : oc_dim_floor_div(all, oc_dim_of(PARTS));
}

bool oc_infer_projected_attention(oc_call *call, oc_attention_inputs at) {
    static const char *const lacking[] = {"do_rotary", "past_present_share_buffer",
                                          "past_sequence_length", NULL};
    if (!oc_expect_without(call, lacking) || !oc_expect_rank(call, 0, 3, 3) ||
        !oc_expect_shape(call, WEIGHTS, OC_DIMS(oc_input_dims(call, 0)[2], oc_dim_unknown())))
        return false;
    const oc_attr *stated = oc_call_attr(call, "qkv_hidden_sizes");
    const oc_dim *x = oc_input_dims(call, 0);
    oc_dim all = oc_input_dims(call, WEIGHTS)[1], sum = oc_dim_of(0), widths[PARTS], sizes[PARTS];
    for (int i = 0; i < PARTS; i++) {
        widths[i] = width_of_part(stated, all, i);
        sum = oc_dim_add(sum, widths[i]);
        if (!oc_expect_at_least(call, "a hidden size", widths[i], 1) ||
            !oc_split_evenly(call, "hidden units", widths[i], "num_heads", &sizes[i]))
            return false;
    }
    if ((oc_attr_count(stated) != 0 && oc_attr_count(stated) != PARTS) ||
        oc_dim_differs(sum, all) || oc_dim_differs(widths[QUERIES], widths[KEYS]))
        return oc_call_fail(call, "its weights do not divide into queries, keys and values");
    bool has_past = oc_has_input(call, at.past);
    if ((has_past || oc_has_output(call, 1)) && oc_dim_differs(widths[KEYS], widths[VALUES]))
        return oc_call_unsupported(call, "its cache would hold keys and values of two sizes");
    oc_dim cache[] = {oc_dim_of(2), x[0], oc_dim_of(oc_call_int(call, "num_heads", 0)),
                      oc_dim_unknown(), sizes[KEYS]};
    if (!oc_expect_shape(call, WEIGHTS_BIAS, 1, &all) ||
        !oc_expect_shape(call, at.past, OC_COUNT(cache), cache))
        return false;
    cache[3] = has_past ? oc_dim_add(oc_input_dims(call, at.past)[3], x[1]) : x[1];
    oc_set_output_shape(call, 0, OC_DIMS(x[0], x[1], widths[VALUES]));
    oc_set_output_shape(call, 1, OC_COUNT(cache), cache);
    return expect_masks(call, at.mask, at.bias, cache[3]);
}

static oc_dim projected_width(const oc_node *node, int part) {
    return width_of_part(oc_node_attr(node, "qkv_hidden_sizes"),
                         oc_value_dim(oc_node_input(node, WEIGHTS), 1), part);
}

bool oc_attend_to_projected(oc_rewriter *rewriter, const oc_node *node, oc_attention_inputs at,
                            oc_value *projected, oc_value **results) {
    oc_steps steps = {rewriter, node, .has_declined = !projected};
    attention a = {.mask = oc_node_input(node, at.mask),
                   .bias = oc_node_input(node, at.bias),
                   .heads = oc_node_int(node, "num_heads", 1)};
    oc_value *past = oc_node_input(node, at.past);
    int64_t first = 0;
    for (int i = 0; i < PARTS; i++) {
        int64_t width = oc_step_size(&steps, "the hidden size", projected_width(node, i));
        *(i == VALUES ? &a.value_size : &a.size) = width / a.heads;
        oc_value *earlier =
            past && i != QUERIES
                ? oc_step(&steps, OC_OF(past), "(past) => (y) { y = Gather(past, %d) }", i - KEYS)
                : NULL;
        oc_value *part = oc_step_part(&steps, projected, first, width);
        a.parts[i] =
            behind(&steps, earlier, oc_step_split_heads(&steps, part, a.heads, width / a.heads));
        a.past_keys = i == KEYS ? earlier : a.past_keys;
        first += width;
    }
    results[0] = attend(&steps, &a);
    if (oc_node_output(node, 1))
        results[1] = like_output(
            &steps, oc_step(&steps, OC_OF(a.parts[KEYS], a.parts[VALUES]),
                            "(k, v) => (y) { y = Concat <axis = 0> (\n"
                            "    Unsqueeze <axes = [0]> (k), Unsqueeze <axes = [0]> (v)) }"));
    return !steps.has_declined;
}

/* Each key meets a query and then weighs a value. That is spread over a row of the result. */
static oc_dim terms_per_result(oc_dim projecting, oc_dim keys, oc_dim width, oc_dim value_width) {
    return oc_dim_ceil_div(oc_dim_add(projecting, oc_dim_mul(keys, oc_dim_add(width, value_width))),
                           value_width);
}

static oc_dim with_past(oc_dim tokens, const oc_value *past) {
    return past ? oc_dim_add(tokens, oc_value_dim(past, -2)) : tokens;
}

oc_dim oc_terms_of_projected_attention(const oc_node *node, oc_attention_inputs at) {
    const oc_value *weights = oc_node_input(node, WEIGHTS);
    return terms_per_result(
        oc_dim_mul(oc_value_dim(weights, 0), oc_value_dim(weights, 1)),
        with_past(oc_value_dim(oc_node_input(node, 0), 1), oc_node_input(node, at.past)),
        projected_width(node, QUERIES), projected_width(node, VALUES));
}

static const oc_attention_inputs float_inputs = {.mask = 3, .past = 4, .bias = 5};

static bool infer_attention(oc_call *call) {
    return oc_infer_projected_attention(call, float_inputs);
}

static bool build_attention(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *projected = oc_formula_of_inputs(
        rewriter, node, "(x, w, b) => (y) { y = Add(MatMul(wide(x), wide(w)), wide(b)) }");
    return oc_attend_to_projected(rewriter, node, float_inputs, projected, results);
}

static oc_dim terms_of_attention(const oc_node *node) {
    return oc_terms_of_projected_attention(node, float_inputs);
}

/* MultiHeadAttention. Keys and values of rank 4 are heads already, and have their bias. */

enum { PARTS_BIAS = PARTS, MASK, SCORE_BIAS, PAST_KEYS, PAST_VALUES };

static oc_dim width_of(const oc_type *part) {
    return part->rank == 4   ? oc_dim_mul(part->dims[1], part->dims[3])
           : part->rank == 3 ? part->dims[2]
                             : oc_dim_unknown();
}

static bool infer_multi_head(oc_call *call) {
    static const char *const lacking[] = {"past_sequence_length", "cache_indirection", "qk", NULL};
    static const char *const caches[] = {"past_key", "present_key", "present_value", NULL};
    if (oc_input_rank(call, QUERIES) != 3 || !oc_has_input(call, KEYS) ||
        !oc_has_input(call, VALUES))
        return oc_call_unsupported(call, "packed queries, keys or values are not supported");
    int64_t rank = oc_input_rank(call, KEYS);
    if (!oc_expect_without(call, lacking) || !oc_expect_rank(call, KEYS, 3, 4) ||
        !oc_expect_rank(call, VALUES, rank, rank) ||
        (rank == 4 && !oc_expect_without(call, caches)))
        return false;
    if (oc_has_input(call, PAST_KEYS) != oc_has_input(call, PAST_VALUES))
        return oc_call_fail(call, "it has only one of past_key and past_value");
    if (oc_has_input(call, PAST_KEYS) &&
        !(oc_has_output(call, KEYS) && oc_has_output(call, VALUES)))
        return oc_call_unsupported(call, "a past without a present is not supported");
    const oc_dim *q = oc_input_dims(call, QUERIES);
    oc_dim heads = oc_dim_of(oc_call_int(call, "num_heads", 0));
    oc_dim tokens = oc_input_dims(call, KEYS)[rank - 2], past = oc_dim_of(0), size;
    if (oc_has_input(call, PAST_KEYS) && oc_input_rank(call, PAST_KEYS) == 4)
        past = oc_input_dims(call, PAST_KEYS)[2];
    oc_dim widths[PARTS] = {q[2], q[2], width_of(call->inputs[VALUES].type)};
    for (size_t i = KEYS; i <= VALUES; i++) {
        if (!oc_split_evenly(call, "hidden units", widths[i], "num_heads", &size) ||
            !(rank == 4 ? oc_expect_shape(call, i, OC_DIMS(q[0], heads, tokens, size))
                        : oc_expect_shape(call, i, OC_DIMS(q[0], tokens, widths[i]))) ||
            !oc_expect_shape(call, PAST_KEYS + i - KEYS, OC_DIMS(q[0], heads, past, size)))
            return false;
        oc_set_output_shape(call, i, OC_DIMS(q[0], heads, oc_dim_add(past, tokens), size));
    }
    oc_set_output_shape(call, 0, OC_DIMS(q[0], q[1], widths[VALUES]));
    return oc_expect_shape(call, PARTS_BIAS,
                           OC_DIMS(oc_dim_add(oc_dim_add(q[2], q[2]), widths[VALUES]))) &&
           expect_masks(call, MASK, SCORE_BIAS, oc_dim_add(past, tokens));
}

static bool build_multi_head(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_steps steps = {rewriter, node};
    attention a = {.past_keys = oc_node_input(node, PAST_KEYS),
                   .mask = oc_node_input(node, MASK),
                   .bias = oc_node_input(node, SCORE_BIAS),
                   .heads = oc_node_int(node, "num_heads", 1)};
    int64_t first = 0;
    for (size_t i = 0; i < PARTS; i++) {
        oc_value *part = oc_node_input(node, i);
        int64_t width = oc_step_size(&steps, "the hidden size", width_of(oc_value_type(part)));
        *(i == VALUES ? &a.value_size : &a.size) = width / a.heads;
        a.parts[i] = oc_step_wide(&steps, part);
        if (oc_value_rank(part) == 3) {
            oc_value *bias = oc_step_part(&steps, oc_node_input(node, PARTS_BIAS), first, width);
            part =
                oc_step(&steps, OC_OF(a.parts[i], bias), "(x, b) => (y) { y = Add(x, wide(b)) }");
            a.parts[i] = oc_step_split_heads(&steps, part, a.heads, width / a.heads);
        }
        if (i != QUERIES) {
            a.parts[i] = behind(&steps, oc_node_input(node, PAST_KEYS + i - KEYS), a.parts[i]);
            results[i] = like_output(&steps, a.parts[i]);
        }
        first += width;
    }
    results[0] = attend(&steps, &a);
    return !steps.has_declined;
}

static oc_dim terms_of_multi_head(const oc_node *node) {
    const oc_value *keys = oc_node_input(node, KEYS), *values = oc_node_input(node, VALUES);
    if (!keys || !values)
        return oc_dim_unknown();
    return terms_per_result(oc_dim_of(0),
                            with_past(oc_value_dim(keys, -2), oc_node_input(node, PAST_KEYS)),
                            width_of(oc_value_type(keys)), width_of(oc_value_type(values)));
}

const oc_operator oc_microsoft_attention_ops[] = {
    OC_OP("Attention", OC_LAYER, infer_attention, oc_run_body, OC_BLURS, .weights = WEIGHTS,
          .multiply_adds = terms_of_attention, OC_EXPANDS(OC_FIRST_FOR_ATTENTION, build_attention)),
    OC_OP("MultiHeadAttention", OC_LAYER, infer_multi_head, oc_run_body, OC_BLURS,
          .multiply_adds = terms_of_multi_head,
          OC_EXPANDS(OC_FIRST_FOR_ATTENTION, build_multi_head)),
    {0},
};
