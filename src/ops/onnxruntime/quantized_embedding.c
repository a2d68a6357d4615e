/* What onnxruntime's dynamic quantizer makes of EmbedLayerNormalization. */
#include "ops/onnxruntime/quantized.h"

/* The five quantized inputs of QEmbedLayerNormalization. Their scales and zero points follow in
 * the same order. */
enum { WORD_IDS, SEGMENT_IDS, WORDS, POSITIONS, SEGMENTS, GAMMA, BETA, TOKEN_MASK };
enum { TO_SCALE = 6, TO_ZERO = 11 };

static bool infer_embedding(oc_call *call) {
    if (!oc_expect_rank(call, WORD_IDS, 2, 2) || !oc_expect_rank(call, WORDS, 2, 2))
        return false;
    bool has_segments = oc_has_input(call, SEGMENT_IDS);
    if (has_segments != oc_has_input(call, SEGMENTS) ||
        (has_segments && !oc_has_input(call, SEGMENTS + TO_SCALE)))
        return oc_call_fail(call, "segment_ids, their table and its scale go together");
    const oc_dim *ids = oc_input_dims(call, WORD_IDS);
    oc_dim hidden = oc_input_dims(call, WORDS)[1];
    oc_set_output_shape(call, 0, OC_DIMS(ids[0], ids[1], hidden));
    oc_set_output_shape(call, 1, 1, ids);
    return oc_expect_shape(call, SEGMENT_IDS, 2, ids) &&
           oc_expect_shape(call, TOKEN_MASK, 2, ids) &&
           oc_expect_shape(call, POSITIONS, OC_DIMS(oc_dim_unknown(), hidden)) &&
           oc_expect_shape(call, SEGMENTS, OC_DIMS(oc_dim_unknown(), hidden)) &&
           oc_expect_shape(call, GAMMA, 1, &hidden) && oc_expect_shape(call, BETA, 1, &hidden) &&
           oc_expect_scalars(call, WORDS + TO_SCALE, BETA + TO_ZERO);
}

/* Only the rows that are asked for are dequantized. With no `ids` that is all of it. */
static oc_value *looked_up(oc_rewriter *rewriter, const oc_node *node, size_t table,
                           oc_value *ids) {
    oc_value *codes = oc_node_input(node, table);
    if (!codes)
        return NULL;
    return oc_dequantized_by(rewriter, node, ids ? oc_gathered(rewriter, codes, 0, ids) : codes,
                             table + TO_SCALE, table + TO_ZERO);
}

static const char positions_formula[] =
    "(ids, zero, one) => (y) { y = Range(zero, Gather(Shape(ids), one), one) }";

static const char normalized_sum_formula[] =
    "(words, positions, segments, gamma, beta) => (y) {\n"
    "    x = Add(Add(words, positions), segments)\n"
    "    d = Sub(x, ReduceMean <axes = [2]> (x))\n"
    "    spread = Sqrt(Add(ReduceMean <axes = [2]> (Mul(d, d)), @epsilon))\n"
    "    y = if(opset(17), LayerNormalization <epsilon = @epsilon> (x, gamma, beta),\n"
    "           Add(Mul(Div(d, spread), gamma), beta))\n"
    "}";

/* The number of ones in each row. */
static const char lengths_formula[] =
    "(mask) => (y) { y = ReduceSum <axes = [1], keepdims = 0> (CastLike(Equal(mask, 1), mask)) }";

static bool build_embedding(oc_rewriter *rewriter, const oc_node *node, oc_value **results) {
    oc_value *ids = oc_node_input(node, WORD_IDS);
    oc_value *counters[] = {ids, oc_scalar(rewriter, "start", OC_INT64, 0),
                            oc_scalar(rewriter, "one", OC_INT64, 1)};
    oc_value *places = oc_emit_formula(rewriter, node, positions_formula, 3, counters);
    if (!places)
        return false;
    oc_value *indices[] = {ids, places, oc_node_input(node, SEGMENT_IDS), NULL, NULL};
    oc_value *parts[OC_COUNT(indices)];
    for (size_t i = 0; i < OC_COUNT(parts); i++)
        parts[i] = looked_up(rewriter, node, WORDS + i, indices[i]);
    results[0] = oc_emit_formula(rewriter, node, normalized_sum_formula, OC_COUNT(parts), parts);
    oc_value *mask = oc_node_input(node, TOKEN_MASK);
    if (!mask)
        mask = oc_apply_number(rewriter, "Mul", ids, 0);
    results[1] = oc_emit_formula(rewriter, node, lengths_formula, 1, &mask);
    return results[0] && results[1];
}

const oc_operator oc_quantized_embedding_ops[] = {
    OC_OP("QEmbedLayerNormalization", OC_OTHER, infer_embedding, oc_run_body,
          OC_QUANTIZES | OC_BLURS, OC_EXPANDS(11, build_embedding)),
    {0},
};
