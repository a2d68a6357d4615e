/* ExtractBiasFromConv: adds the bias of a Conv or ConvTranspose in a node of its own.
 *
 *     Conv(x, w, b)   ->   Add(Conv(x, w), b as [1, C, 1, 1])
 *
 * A bias that comes from a quantizer still does. */
#include "onnxclean/emit.h"

enum { BIAS = 2 };

/* Its input, weight and result have the same. */
static int64_t rank_of(const oc_node *conv) {
    int64_t rank = oc_value_rank(oc_node_output(conv, 0));
    return rank == OC_UNKNOWN_RANK ? oc_value_rank(oc_node_input(conv, 1)) : rank;
}

static bool extract(oc_rewriter *rewriter, oc_node *conv) {
    oc_value *bias = oc_node_input(conv, BIAS);
    if (!bias || !(oc_is_layer(conv, "Conv") || oc_node_is(conv, "ConvTranspose")))
        return false;
    int64_t rank = rank_of(conv);
    if (rank < 3 || (oc_value_rank(bias) != 1 && oc_value_rank(bias) != OC_UNKNOWN_RANK))
        return oc_decline(rewriter, "its rank is not known, or its bias is no vector");
    if (!oc_may_round(rewriter, oc_node_output(conv, 0), OC_LAST_BITS))
        return false;
    oc_node *unbiased = oc_emit_with_input(rewriter, conv, BIAS, NULL);
    oc_value *sum =
        oc_apply_per_channel(rewriter, "Add", conv, rank, oc_result(rewriter, unbiased), bias);
    if (!oc_replace_result(rewriter, conv, sum))
        return false;

    /* The name is the layer's, not that of the Add which took over its result. */
    const char *name = oc_node_name(oc_value_producer(sum));
    oc_node_set_name(oc_value_producer(sum), *name ? oc_node_name(conv) : "");
    oc_node_set_name(unbiased, name);
    return true;
}

const oc_pass oc_extract_bias_from_conv = {
    OC_PASS_ABI,
    "ExtractBiasFromConv",
    "Move the bias of Conv and ConvTranspose into an Add",
    .rules = (const oc_rule[]){{"*", extract}, {0}},
    .declares_results = true,
};
