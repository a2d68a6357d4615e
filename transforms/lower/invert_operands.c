/* ConvertSubToAdd and ConvertDivToMul: leave only the arithmetic that streamlining can reorder.
 *
 *     Sub(x, c)   ->   Add(x, -c)
 *     Div(x, c)   ->   Mul(x, 1 / c)      which may differ in the last bit
 *
 * A constant behind a quantizer stays, as the quantizer could not give the new one. */
#include "onnxclean/emit.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* The second operand if it is stored and holds plain numbers. */
static const oc_tensor *read_operand(oc_rewriter *rewriter, const oc_node *node) {
    const oc_value *operand = oc_node_input(node, 1);
    if (oc_weight_quantizer(operand))
        oc_decline(rewriter, "its constant is quantized");
    oc_dtype dtype = oc_value_dtype(operand);
    return oc_dtype_is_float(dtype) || oc_dtype_is_integer(dtype) ? oc_stored(operand) : NULL;
}

/* Makes an Add of a Sub or a Mul of a Div, with the inverse of each element as its second operand.
 */
static bool invert(oc_rewriter *rewriter, oc_node *node) {
    bool adds = oc_node_is(node, "Sub");
    const oc_tensor *tensor = oc_stored(oc_node_input(node, 1));
    double *numbers = calloc((size_t)oc_tensor_count(tensor) + 1, sizeof *numbers);
    if (!numbers)
        return oc_rewriter_fail(rewriter, OC_ERROR_LIMIT, "there is no memory for its constant");
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++)
        numbers[i] = adds ? -oc_tensor_real(tensor, i) : 1 / oc_tensor_real(tensor, i);
    oc_value *inverse = oc_constant_reals(rewriter, "param", oc_tensor_dtype(tensor),
                                          oc_tensor_rank(tensor), oc_tensor_dims(tensor), numbers);
    free(numbers);
    oc_node_set_operator(node, adds ? "Add" : "Mul", oc_node_opset(node));
    oc_node_set_input(node, 1, inverse);
    return true;
}

/* Whether the type holds the negative of each integer, and a double does too. */
static bool can_negate(const oc_tensor *integers) {
    oc_dtype dtype = oc_tensor_dtype(integers);
    double limit = oc_dtype_is_signed(dtype) ? fmin(exp2(oc_dtype_bits(dtype) - 1), 0x1p53) : 1;
    oc_extremes all = oc_tensor_extremes(integers);
    return all.low > -limit && all.high < limit;
}

/* The old datatype if it still holds, and else the narrowest that does for integers. */
static oc_datatype datatype_after(oc_datatype old, const oc_tensor *negated) {
    if (oc_datatype_allows_tensor(old, negated))
        return old;
    oc_extremes all = oc_tensor_extremes(negated);
    return oc_datatype_is_integer(old) ? oc_datatype_spanning(fmin(all.low, 0), fmax(all.high, 0))
                                       : (oc_datatype){0};
}

static bool sub_to_add(oc_rewriter *rewriter, oc_node *sub) {
    const oc_tensor *tensor = read_operand(rewriter, sub);
    if (!tensor)
        return false;
    if (oc_dtype_is_integer(oc_tensor_dtype(tensor)) && !can_negate(tensor))
        return oc_decline(rewriter, "the negative of its constant does not fit");
    oc_datatype datatype = oc_value_datatype(oc_node_input(sub, 1));
    if (!invert(rewriter, sub) || oc_rewriter_has_failed(rewriter))
        return false;
    oc_value *negated = oc_node_input(sub, 1);
    oc_value_set_datatype(negated, datatype_after(datatype, oc_value_initializer(negated)));
    return true;
}

static double least_normal(oc_dtype dtype) {
    return dtype == OC_DOUBLE ? DBL_MIN : dtype == OC_FLOAT16 ? 0x1p-14 : FLT_MIN;
}

static bool div_to_mul(oc_rewriter *rewriter, oc_node *div) {
    const oc_tensor *tensor = read_operand(rewriter, div);
    if (!tensor)
        return false;
    if (!oc_dtype_is_float(oc_tensor_dtype(tensor)))
        return oc_decline(rewriter, "it divides integers");
    double least = least_normal(oc_tensor_dtype(tensor));
    bool is_exact = true;
    for (int64_t i = 0; i < oc_tensor_count(tensor); i++) {
        double size = fabs(oc_tensor_real(tensor, i));
        if (!(size >= least && size <= 1 / least))
            return oc_decline(rewriter,
                              "a divisor or its reciprocal is 0, subnormal or not finite");
        is_exact &= frexp(size, &(int){0}) == 0.5;
    }
    const oc_value *quotient = oc_node_output(div, 0);
    if (!is_exact && !oc_is_wide_float(quotient))
        return oc_decline(rewriter, "its type is too narrow to be rounded another way");
    return (is_exact || oc_may_round(rewriter, quotient, OC_LAST_BITS)) && invert(rewriter, div);
}

const oc_pass oc_convert_sub_to_add = {
    OC_PASS_ABI,
    "ConvertSubToAdd",
    "Replace the subtraction of a constant with the addition of its negative",
    .rules = (const oc_rule[]){{"Sub", sub_to_add}, {0}},
};

const oc_pass oc_convert_div_to_mul = {
    OC_PASS_ABI,
    "ConvertDivToMul",
    "Replace the division by a constant with a Mul by its reciprocal, which rounds differently",
    .rules = (const oc_rule[]){{"Div", div_to_mul}, {0}},
};
