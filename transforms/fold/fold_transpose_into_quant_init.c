/* FoldTransposeIntoQuantInit: transposes a quantized weight ahead of time, and keeps it quantized.
 *
 *     Transpose(Quant(w, scale, zero, bits))   ->   Quant(w', scale', zero', bits)
 *
 * The quantizer is copied, so other readers of it and of its operands see no change. */
#include "onnxclean/emit.h"

static bool fold(oc_rewriter *rewriter, oc_node *transpose) {
    oc_value *weight = oc_node_input(transpose, 0);
    oc_node *quantizer = oc_weight_quantizer(weight);
    oc_ints perm;
    if (!quantizer || !oc_read_perm(rewriter, transpose, &perm))
        return false;
    /* Its place among the nodes decides the number in its name. */
    oc_rewriter_move_to(rewriter, quantizer);
    oc_value *transposed = oc_transposed(rewriter, weight, (int64_t)perm.count, perm.items);
    oc_replace_result(rewriter, transpose, transposed);
    if (oc_value_use_count(weight) == 1)
        oc_node_set_name(oc_value_producer(transposed), oc_node_name(quantizer));
    return true;
}

const oc_pass oc_fold_transpose_into_quant_init = {
    OC_PASS_ABI,
    "FoldTransposeIntoQuantInit",
    "Transpose the operands of a constant quantizer in place of its result",
    .rules = (const oc_rule[]){{"Transpose", fold}, {0}},
};
