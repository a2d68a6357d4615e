/* ComputeTinyConstants: for code generators that print a fixed number of decimals.
 *
 *     Add(x, 1e-30)   ->   Add(x, Div(1e-30 * 2^120, 2^120))
 *
 * FoldConstants undoes it. */
#include "onnxclean/emit.h"

#include <float.h>
#include <math.h>

/* A power of two that brings the smallest float to where 20 decimals hold all its digits. */
static const double magnifier = 0x1p120;

static bool is_tiny(const oc_value *value) {
    const oc_tensor *tensor = value && oc_is_wide_float(value) ? oc_stored(value) : NULL;
    bool has_digits = false;
    for (int64_t i = 0; tensor && i < oc_tensor_count(tensor); i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        if (!(size <= 1e-17))
            return false;
        has_digits |= size >= FLT_TRUE_MIN;
    }
    return has_digits;
}

/* With leading axes of size 1 up to this rank. */
static oc_value *computed(oc_rewriter *rewriter, const oc_value *tiny, int64_t rank) {
    const oc_tensor *tensor = oc_stored(tiny);
    double *numbers = oc_scratch(rewriter, (size_t)oc_tensor_count(tensor), sizeof *numbers);
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++)
        numbers[i] = oc_tensor_real(tensor, i) * magnifier;
    int64_t *sizes = oc_repeated_int(rewriter, rank, 1);
    for (int64_t axis = -oc_value_rank(tiny); axis < 0; axis++)
        sizes[rank + axis] = oc_axis_size(tiny, axis);
    oc_value *large =
        oc_constant_reals(rewriter, "magnified", oc_value_dtype(tiny), rank, sizes, numbers);
    return oc_apply_number(rewriter, "Div", large, magnifier);
}

/* A bound must stay a scalar, and not every importer can compute one. */
static bool raise_apart(oc_rewriter *rewriter, oc_node *clip) {
    oc_value *x = oc_node_input(clip, 0), *low = oc_node_input(clip, 1);
    if (!is_tiny(low) || oc_value_rank(low) != 0 || oc_value_rank(x) < 1)
        return false;
    oc_node_set_input(clip, 0,
                      OC_APPLY(rewriter, "Max", x, computed(rewriter, low, oc_value_rank(x))));
    oc_node_set_input(clip, 1, oc_number_like(rewriter, low, -INFINITY));
    return true;
}

static bool compute_operands(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_opset(node) < OC_FIRST_WITH_BROADCASTING)
        return false;
    bool changed = false;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        const oc_value *input = oc_node_input(node, i);
        if (!is_tiny(input))
            continue;
        int64_t rank = oc_is_broadcasting(node) ? oc_value_rank(oc_node_output(node, 0)) : 0;
        rank = rank > oc_value_rank(input) ? rank : oc_value_rank(input);
        oc_node_set_input(node, i, computed(rewriter, input, rank));
        changed = true;
    }
    return changed;
}

const oc_pass oc_compute_tiny_constants = {
    OC_PASS_ABI,
    "ComputeTinyConstants",
    "Write each constant whose elements are all below 1e-17 as a Div of two larger ones",
    .rules = (const oc_rule[]){{"Clip", raise_apart}, {"*", compute_operands}, {0}},
};
