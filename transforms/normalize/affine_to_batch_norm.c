/* AffineToBatchNorm: writes a scale or shift for each channel as a layer, for importers that
 * broadcast a constant to the size of the whole image.
 *
 *     Add(Conv(x, w), b as [C, 1, 1])   ->   BatchNormalization(Conv(x, w), 1, b, 0, 1) */
#include "onnxclean/match.h"

#include <math.h>

enum { FIRST_WITHOUT_IS_TEST = 7 };

static bool is_selected(const oc_rewriter *rewriter, const oc_value *data) {
    const oc_node *producer = oc_value_producer(data);
    return oc_option_selects(rewriter, "after", producer ? oc_node_op_type(producer) : "");
}

static bool fits_float(const oc_affine *affine) {
    bool fits = true;
    for (int64_t c = 0; c < affine->channels; c++)
        fits &= affine->scale[c] == 0 || isnormal((float)affine->scale[c]);
    return fits;
}

static oc_value *emit_normalization(oc_rewriter *rewriter, oc_value *data,
                                    const oc_affine *affine) {
    const int64_t *dims = &affine->channels;
    oc_value *inputs[5] = {data};
    inputs[1] = oc_constant_reals(rewriter, "scale", OC_FLOAT, 1, dims, affine->scale);
    inputs[2] = oc_constant_reals(rewriter, "shift", OC_FLOAT, 1, dims, affine->shift);
    inputs[3] = oc_constant_filled(rewriter, "mean", OC_FLOAT, 1, dims, 0);
    inputs[4] = oc_constant_filled(rewriter, "variance", OC_FLOAT, 1, dims, 1);
    oc_node *normalization = oc_emit(rewriter, "BatchNormalization", OC_COUNT(inputs), inputs, 1);
    oc_node_set_float(normalization, "epsilon", 0);
    return oc_result(rewriter, normalization);
}

static bool normalize(oc_rewriter *rewriter, oc_node *node) {
    oc_value *data = oc_node_is(node, "BatchNormalization") ? NULL : oc_affine_input(node);
    oc_affine affine;
    if (!data || oc_value_rank(data) < 3 || oc_value_dtype(data) != OC_FLOAT ||
        !is_selected(rewriter, data) || !oc_read_affine(rewriter, node, 1, &affine))
        return false;
    if (oc_node_opset(node) < FIRST_WITHOUT_IS_TEST)
        return oc_decline(rewriter, "its opset is before 7; run UpgradeOpset first");
    if (!fits_float(&affine))
        return oc_decline(rewriter, "its scale is too large or too small for a float");
    return oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS | OC_SIGN_OF_ZERO) &&
           oc_replace(rewriter, oc_node_output(node, 0),
                      emit_normalization(rewriter, data, &affine));
}

const oc_pass oc_affine_to_batch_norm = {
    OC_PASS_ABI,
    "AffineToBatchNorm",
    "Write arithmetic with a constant for each channel of an image as BatchNormalization",
    (const oc_option[]){
        {"after", OC_OPTION_OPERATORS, NULL, "only on the results of these operators"},
        {0},
    },
    .rules = (const oc_rule[]){{"*", normalize}, {0}},
};
