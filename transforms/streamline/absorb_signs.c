/* AbsorbSigns: moves a sign for each channel into the integer weights of the layer before.
 *
 *     Conv(x, w) * signs   ->   Conv(x, w * signs) */
#include "scaled.h"

#include <math.h>
#include <stdlib.h>

bool oc_multiplies_by_signs(const oc_node *node) {
    const oc_tensor *factors = oc_node_is(node, "Mul") ? oc_stored(oc_node_input(node, 1)) : NULL;
    for (int64_t i = 0; factors && i < oc_tensor_count(factors); i++)
        if (fabs(oc_tensor_real(factors, i)) != 1)
            return false;
    return factors != NULL;
}

static bool absorb(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *sums = oc_node_input(node, 0);
    const oc_node *layer = oc_only_reader(sums) ? oc_value_producer(sums) : NULL;
    oc_layer_axes axes;
    oc_affine signs;
    if (!oc_multiplies_by_signs(node) || !oc_read_layer_axes(layer, &axes) ||
        oc_node_input(layer, 2) || !oc_stored(oc_node_input(layer, 1)) ||
        !oc_read_affine(rewriter, node, axes.result_axis, &signs) ||
        !oc_may_round(rewriter, oc_node_output(node, 0), OC_SIGN_OF_ZERO))
        return false;
    const oc_tensor *weights = oc_stored(oc_node_input(layer, 1));
    double *flipped = calloc((size_t)oc_tensor_count(weights) + 1, sizeof *flipped);
    if (!flipped)
        return oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "there is no memory for its weights");
    oc_tensor_reals(weights, flipped);
    for (int64_t i = 0; i < oc_tensor_count(weights); i++)
        flipped[i] = flipped[i] * signs.scale[oc_place_along(weights, axes.output_axis, i)];
    oc_value *weight = oc_constant_reals(rewriter, "weights", OC_FLOAT, oc_tensor_rank(weights),
                                         oc_tensor_dims(weights), flipped);
    free(flipped);
    return oc_replace_node(rewriter, node, oc_emit_with_input(rewriter, layer, 1, weight));
}

const oc_pass oc_absorb_signs = {
    OC_ABI,
    "AbsorbSigns",
    "Move a Mul by 1 or -1 for each channel into the weights of the layer before it",
    .rules = (const oc_rule[]){{"Mul", absorb}, {0}},
};
