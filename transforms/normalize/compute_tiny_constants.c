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
    double number = 0;
    return value && oc_stored(value) && oc_is_wide_float(value) && oc_has_one_element(value) &&
           oc_is_uniform(value, &number) && fabs(number) >= FLT_TRUE_MIN && fabs(number) <= 1e-17;
}

static oc_value *computed(oc_rewriter *rewriter, const oc_value *tiny, int64_t rank) {
    double number = oc_tensor_real(oc_stored(tiny), 0) * magnifier;
    oc_value *large = oc_constant_reals(rewriter, "magnified", oc_value_dtype(tiny), rank,
                                        oc_repeated_int(rewriter, rank, 1), &number);
    return oc_apply_number(rewriter, "Div", large, magnifier);
}

/* A bound must stay a scalar, and not every importer can compute one. */
static bool raise_apart(oc_rewriter *rewriter, oc_node *clip) {
    oc_value *x = oc_node_input(clip, 0), *low = oc_node_input(clip, 1);
    if (!is_tiny(low) || oc_value_rank(x) < 1)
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
    "Write each single constant below 1e-17 as a Div of two larger ones",
    .rules = (const oc_rule[]){{"Clip", raise_apart}, {"*", compute_operands}, {0}},
};
