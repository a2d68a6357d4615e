/* MergeScales: leaves one Mul and one Add of all the arithmetic with constants behind integers.
 *
 *     BatchNormalization(i * s + b)   ->   i * s' + b' */
#include "scaled.h"

/* What lies before `value`, if that is this operator with a constant that does something. */
static oc_value *without(oc_value *value, const char *op_type, double neutral) {
    const oc_node *node = oc_made_by(value, op_type);
    return oc_constant_operand(node) == 1 && !oc_is_all(oc_node_input(node, 1), neutral)
               ? oc_node_input(node, 0)
               : value;
}

static bool merge(oc_rewriter *rewriter, oc_node *node) {
    oc_value *result = oc_node_output(node, 0);
    const oc_node *reader = oc_only_reader(result);
    oc_scaled scaled;
    if (!oc_affine_input(node) ||
        (reader && oc_affine_input(reader) &&
         oc_read_scaled(rewriter, oc_node_output(reader, 0), &scaled)) ||
        !oc_read_scaled(rewriter, result, &scaled) || scaled.integers == result ||
        without(without(result, "Add", 0), "Mul", 1) == scaled.integers)
        return false;
    for (oc_scaling *s = scaled.channels; s < scaled.channels + scaled.count; s++)
        *s = (oc_scaling){0, s->scale, s->offset * s->scale + s->bias};
    return oc_replace_with_scaled(rewriter, result, &scaled);
}

const oc_pass oc_merge_scales = {
    OC_ABI,
    "MergeScales",
    "Make one Mul and one Add of the arithmetic with constants that follows integers",
    .rules = (const oc_rule[]){{"*", merge}, {0}},
};
