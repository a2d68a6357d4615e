/* onnxruntime's layer normalizations, some with a sum in front. Narrow floats are summed and
 * normalized in float, as there. */
#include "ops/onnxruntime/steps.h"

static bool infer_norm(oc_call *call) {
    if ((oc_input_dtype(call, 0) == OC_DOUBLE) != (oc_input_dtype(call, 1) == OC_DOUBLE))
        return oc_call_unsupported(call, "only one of its data and its scale is double");
    if (oc_call_int(call, "stash_type", OC_FLOAT) != OC_FLOAT)
        return oc_call_unsupported(call, "its stash_type is not float");
    return oc_op_find("", "LayerNormalization")->infer(call);
}

static bool infer_skip_norm(oc_call *call) {
    enum { INPUT, SKIP, SCALE, SUM = 3 };
    int64_t rank = oc_input_rank(call, INPUT);
    const oc_dim *x = oc_input_dims(call, INPUT);
    if (!oc_expect_rank(call, INPUT, 2, 3) || !oc_expect_rank(call, SKIP, 2, rank) ||
        !oc_expect_broadcast_to(call, SKIP, rank, x))
        return false;
    for (size_t i = SCALE; i < call->input_count; i++)
        if (!oc_expect_shape(call, i, 1, x + rank - 1))
            return false;
    for (size_t i = 0; i <= SUM; i++) {
        oc_dim *dims = oc_set_output_shape(call, i, rank, x);
        dims[rank - 1] = i == 0 || i == SUM ? oc_input_dims(call, SCALE)[0] : oc_dim_of(1);
    }
    return true;
}

static bool infer_embedding_norm(oc_call *call) {
    enum { WORDS, SEGMENTS, WORD_TABLE, PLACE_TABLE, SEGMENT_TABLE, SCALE, SHIFT, MASK, PLACES };
    if (!oc_expect_rank(call, WORDS, 2, 2) || !oc_expect_rank(call, SCALE, 1, 1))
        return false;
    if (oc_has_input(call, SEGMENTS) != oc_has_input(call, SEGMENT_TABLE))
        return oc_call_unsupported(call, "it has only one of segment_ids and segment_embedding");
    const oc_dim *ids = oc_input_dims(call, WORDS);
    oc_dim width = oc_input_dims(call, SCALE)[0];
    for (size_t i = WORD_TABLE; i <= SEGMENT_TABLE; i++)
        if (!oc_expect_shape(call, i, OC_DIMS(oc_dim_unknown(), width)))
            return false;
    oc_set_output_shape(call, 0, OC_DIMS(ids[0], ids[1], width));
    oc_set_output_shape(call, 1, 1, ids);
    oc_set_output_shape(call, 2, OC_DIMS(ids[0], ids[1], width));
    return oc_expect_shape(call, SEGMENTS, 2, ids) && oc_expect_shape(call, MASK, 2, ids) &&
           oc_expect_shape(call, SHIFT, 1, &width) &&
           oc_expect_shape(call, PLACES, OC_DIMS(oc_dim_unknown(), ids[1])) &&
           oc_expect_broadcast_to(call, PLACES, 2, ids);
}

/* Statements that make `y` and its statistics from `x`, `scale` and `shift`. */
#define CENTRED                                                                                    \
    "    mean = ReduceMean <axes = [@axis, ...]> (x)\n"                                            \
    "    centred = Sub(x, mean)\n"                                                                 \
    "    variance = ReduceMean <axes = [@axis, ...]> (Mul(centred, centred))\n"                    \
    "    deviation = Sqrt(Add(variance, @epsilon))\n"                                              \
    "    factor = wide(scale)  offset = wide(shift)\n"                                             \
    "    y = CastLike(if(opset(17),\n"                                                             \
    "        LayerNormalization <axis = @axis, epsilon = @epsilon> (x, factor, offset),\n"         \
    "        Add(Mul(Div(centred, deviation), factor), offset)), scale)\n"
#define UNCENTRED                                                                                  \
    "    deviation = Sqrt(Add(ReduceMean <axes = [@axis, ...]> (Mul(x, x)), @epsilon))\n"          \
    "    factor = wide(scale)\n"                                                                   \
    "    y = CastLike(if(opset(23),\n"                                                             \
    "        RMSNormalization <axis = @axis, epsilon = @epsilon> (x, factor),\n"                   \
    "        Mul(Div(x, deviation), factor)), scale)\n"
#define INVERSE "    inverse = Cast <to = 1> (Reciprocal(deviation))\n"
#define SUMMED                                                                                     \
    "    x = Add(Add(wide(input), wide(skip)), wide(bias))\n"                                      \
    "    sum = CastLike(x, input)\n"

static const char layer_norm_body[] =
    "(input, scale, shift) => (y, stashed_mean, inverse) {\n"
    "    x = wide(input)\n" CENTRED INVERSE "    stashed_mean = Cast <to = 1> (mean)\n"
    "}";
static const char simplified_body[] = "(input, scale) => (y, inverse) {\n"
                                      "    x = wide(input)\n" UNCENTRED INVERSE "}";
static const char skip_body[] =
    "<axis = -1> (input, skip, scale, shift, bias) => (y, mean, inverse, sum) {\n" SUMMED CENTRED
        INVERSE "}";
static const char skip_simplified_body[] =
    "<axis = -1> (input, skip, scale, bias) => (y, mean, inverse, sum) {\n" SUMMED UNCENTRED INVERSE
    "    mean = Expand(Cast <to = 1> (0), Shape(deviation))\n"
    "}";
static const char embedding_body[] =
    "<axis = -1> (words, segments, word_table, place_table, segment_table, scale, shift, mask,\n"
    "             places) => (y, lengths, sum) {\n"
    "    at = if(given(places), places, Range(0, Gather(Shape(words), 1), 1))\n"
    "    placed = Add(wide(Gather(word_table, words)), wide(Gather(place_table, at)))\n"
    "    x = if(given(segments), Add(placed, wide(Gather(segment_table, segments))), placed)\n"
    "    sum = CastLike(x, scale)\n" CENTRED
    "    ones = if(given(mask), CastLike(Equal(mask, 1), mask), Sub(words, words))\n"
    "    lengths = ReduceSum <axes = [1], keepdims = 0> (ones)\n"
    "}";

#define NORM(name, rule, since, formula, ...)                                                      \
    OC_OP(name, OC_NORMALIZATION, rule, oc_run_body, OC_BLURS, OC_EXPANDS(since),                  \
          .body = (formula), __VA_ARGS__)

const oc_operator oc_microsoft_norm_ops[] = {
    NORM("EmbedLayerNormalization", infer_embedding_norm, 11, embedding_body, .weights = 2),
    NORM("SkipLayerNormalization", infer_skip_norm, 7, skip_body, .weights = 2),
    NORM("SkipSimplifiedLayerNormalization", infer_skip_norm, 8, skip_simplified_body,
         .weights = 2),
    {0},
};

const oc_operator oc_unofficial_norm_ops[] = {
    NORM("LayerNormalization", infer_norm, 7, layer_norm_body, .weights = 1),
    NORM("SimplifiedLayerNormalization", infer_norm, 7, simplified_body, .weights = 1),
    {0},
};
