/* The downgrades of operators that took fewer forms of operands before opsets 8 to 11. */
#include "downgrade.h"

#include <float.h>
#include <math.h>

/* NULL if it would have to grow to an open size. */
static oc_value *expanded(oc_rewriter *rewriter, oc_value *operand, const oc_value *result) {
    int64_t rank = oc_value_rank(result);
    if (oc_same_shape(operand, result))
        return operand;
    if (rank == OC_UNKNOWN_RANK)
        return NULL;
    int64_t *sizes = oc_repeated_int(rewriter, rank, 1);
    for (int64_t axis = rank - 1, own = oc_value_rank(operand) - 1; axis >= 0; axis--, own--)
        if ((own < 0 || !oc_dim_equal(oc_value_dim(operand, own), oc_value_dim(result, axis))) &&
            !oc_dim_is_number(oc_value_dim(result, axis), &sizes[axis]))
            return NULL;
    return OC_APPLY(rewriter, "Expand", operand,
                    oc_constant_ints(rewriter, "shape", (size_t)rank, sizes));
}

/* A Max or Min with one number is a Clip, at any size. */
static oc_value *as_clip(oc_rewriter *rewriter, const oc_node *node) {
    int side = oc_constant_operand(node);
    double bound = 0;
    if (side < 0 || !oc_is_uniform(oc_node_input(node, (size_t)side), &bound) ||
        (float)bound != bound)
        return NULL;
    oc_value *x = oc_node_input(node, side == 0);
    if (!oc_same_shape(x, oc_node_output(node, 0)))
        return NULL;
    return oc_node_is(node, "Max") ? oc_clipped(rewriter, x, bound, INFINITY)
                                   : oc_clipped(rewriter, x, -INFINITY, bound);
}

bool oc_before_broadcasting_8(oc_rewriter *rewriter, oc_node *node) {
    bool broadcasts = false;
    OC_FOR_INPUTS(operand, node)
        broadcasts |=
            operand != oc_node_input(node, 0) && !oc_same_shape(operand, oc_node_input(node, 0));
    if (!broadcasts)
        return false;
    static const char reason[] = "it does not broadcast before opset 8";
    if (!oc_node_is(node, "Max") && !oc_node_is(node, "Min"))
        return oc_downgrade_refuse(rewriter, reason);
    if (oc_replace_result(rewriter, node, as_clip(rewriter, node)))
        return true;
    for (size_t i = 0; i < oc_node_input_count(node); i++) {
        oc_value *operand = expanded(rewriter, oc_node_input(node, i), oc_node_output(node, 0));
        if (!operand)
            return oc_downgrade_refuse(rewriter, reason);
        oc_node_set_input(node, i, operand);
    }
    return true;
}

/* A Constant held only floats, and an initializer anything. */
bool oc_before_constant_9(oc_rewriter *rewriter, oc_node *node) {
    const oc_tensor *tensor = oc_value_constant(oc_node_output(node, 0));
    return tensor && !oc_dtype_is_float(oc_tensor_dtype(tensor)) &&
           !oc_graph_is_function(oc_graph_root(oc_node_graph(node))) &&
           oc_replace_result(rewriter, node, oc_constant(rewriter, "value", tensor));
}

/* Whether floats of so many digits keep the order of the operands. Rounding cannot carry an integer
 * across one whose neighbours it leaves alone. */
static bool keeps_order(const oc_node *node, int digits) {
    OC_FOR_INPUTS(operand, node) {
        const oc_tensor *tensor = oc_value_constant(operand);
        oc_extremes range = tensor ? oc_tensor_extremes(tensor) : (oc_extremes){0};
        if (oc_dtype_bits(oc_value_dtype(operand)) <= digits ||
            (tensor && fmax(-range.low, range.high) < ldexp(1, digits)))
            return true;
    }
    return false;
}

/* A double with the sign of a - b. Each half of a 64-bit integer fits one. */
static const char difference[] =
    "(a, b) => (y) {\n"
    "    a_high = Div(a, 4294967296)\n"
    "    b_high = Div(b, 4294967296)\n"
    "    a_low = Sub(a, Mul(a_high, 4294967296))\n"
    "    b_low = Sub(b, Mul(b_high, 4294967296))\n"
    "    high = Sub(wide(a_high), wide(b_high))\n"
    "    y = Add(Mul(high, 4294967296), Sub(wide(a_low), wide(b_low)))\n"
    "}";

/* Greater and Less took only floats. */
bool oc_before_ordering_9(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_dtype_is_integer(oc_value_dtype(oc_node_input(node, 0))))
        return false;
    oc_dtype dtype = keeps_order(node, FLT_MANT_DIG) ? OC_FLOAT : OC_DOUBLE;
    oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1);
    if (!keeps_order(node, DBL_MANT_DIG)) {
        a = oc_formula_of_inputs(rewriter, node, difference);
        b = oc_scalar(rewriter, "zero", OC_DOUBLE, 0);
    }
    if (!a)
        return oc_downgrade_refuse(rewriter, "no float type holds its operands");
    oc_node_set_input(node, 0, oc_cast_to(rewriter, a, dtype));
    oc_node_set_input(node, 1, oc_cast_to(rewriter, b, dtype));
    return true;
}

/* Floats are equal if neither is less, and neither is NaN, which is below 1 no more than above 0.
 */
static const char equal_floats[] =
    "(a, b) => (y) {\n"
    "    numbers = And(Or(Less(a, 1), Greater(a, 0)), Or(Less(b, 1), Greater(b, 0)))\n"
    "    y = And(numbers, Not(Or(Less(a, b), Greater(a, b))))\n"
    "}";

/* It took only bool, int32 and int64. */
bool oc_before_equal_11(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (oc_dtype_is_float(dtype))
        return oc_replace_result(rewriter, node,
                                 oc_formula_of_inputs(rewriter, node, equal_floats));
    if (!oc_dtype_is_integer(dtype) || dtype == OC_INT32 || dtype == OC_INT64)
        return false;
    for (size_t i = 0; i < 2; i++)
        oc_node_set_input(node, i, oc_cast_to(rewriter, oc_node_input(node, i), OC_INT64));
    return true;
}

/* The bias was required. */
bool oc_before_gemm_11(oc_rewriter *rewriter, oc_node *node) {
    enum { BIAS = 2 };
    if (oc_node_input(node, BIAS))
        return false;
    oc_dtype dtype = oc_upgrade_dtype(node);
    if (dtype == OC_UNDEFINED)
        return oc_downgrade_refuse(rewriter, "it has no bias, and its element type is unknown");
    oc_node_remove_attr(node, "beta");
    oc_node_set_input(node, BIAS,
                      oc_constant_filled(rewriter, "bias", dtype, 1, (int64_t[]){1}, 0));
    return true;
}

/* MaxPool had no indices, and Dropout's mask had another type. */
bool oc_before_second_output(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *second = oc_node_output(node, 1);
    if (second && oc_value_use_count(second) > 0)
        return oc_downgrade_refuse(rewriter, "its second output is used");
    if (oc_node_output_count(node) < 2)
        return false;
    oc_node_omit_output(node, 1);
    return true;
}

/* Both branches had to give the same shapes. */
bool oc_before_if_11(oc_rewriter *rewriter, oc_node *node) {
    const oc_graph *one = oc_node_subgraph(node, 0), *other = oc_node_subgraph(node, 1);
    for (size_t i = 0; i < oc_node_output_count(node); i++)
        if (!oc_same_shape(oc_graph_output(one, i), oc_graph_output(other, i)))
            return oc_downgrade_refuse(rewriter, "its branches may differ in shape");
    return false;
}
