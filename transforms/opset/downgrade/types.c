/* The downgrades of operators that gained element types, or ways to state them. */
#include "downgrade.h"

#include <float.h>

enum { SCALE = 1, ZERO_POINT = 2 };

bool oc_before_constant_12(oc_rewriter *rewriter, oc_node *node) {
    if (oc_node_attr(node, "value") || oc_node_attr(node, "sparse_value"))
        return false;
    const oc_tensor *tensor = oc_value_constant(oc_node_output(node, 0));
    if (!tensor)
        return oc_downgrade_refuse(rewriter, "its value cannot be read");
    oc_node *constant = oc_emit(rewriter, "Constant", 0, NULL, 1);
    oc_node_set_tensor(constant, "value", tensor);
    return oc_replace_node(rewriter, node, constant);
}

/* Outside training, the ratio and the seed have no effect. */
bool oc_before_dropout_12(oc_rewriter *rewriter, oc_node *node) {
    enum { RATIO = 1, TRAINING_MODE };
    if (oc_node_input(node, TRAINING_MODE) && !oc_is_all(oc_node_input(node, TRAINING_MODE), 0))
        return oc_downgrade_refuse(rewriter, "it may be in training mode");
    oc_value *mask = oc_node_output(node, 1);
    if (mask && oc_value_use_count(mask) > 0)
        return oc_downgrade_refuse(rewriter, "its mask is used, and was not specified before 12");
    bool is_changed = oc_drop_attr(node, "seed") || oc_node_input_count(node) > 1;
    oc_node_set_input(node, TRAINING_MODE, NULL);
    oc_node_set_input(node, RATIO, NULL);
    return is_changed;
}

/* Runtimes have few kernels for other integers than these two. A product of uint16 needs int64. */
static oc_value *widened(oc_rewriter *rewriter, oc_value *value) {
    oc_dtype dtype = oc_value_dtype(value);
    if (dtype == OC_UINT16 || dtype == OC_UINT32)
        return oc_cast_to(rewriter, value, OC_INT64);
    return oc_dtype_bits(dtype) < oc_dtype_bits(OC_INT32) ? oc_cast_to(rewriter, value, OC_INT32)
                                                          : value;
}

/* Integers, which Max, Min and Clip did not take, are compared and chosen. */
bool oc_before_extremum_12(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (!oc_dtype_is_integer(dtype))
        return false;
    oc_value *result = widened(rewriter, oc_node_input(node, 0));
    for (size_t i = 1; i < oc_node_input_count(node); i++) {
        if (!oc_node_input(node, i))
            continue;
        oc_value *other = oc_cast_to(rewriter, oc_node_input(node, i), oc_value_dtype(result));
        bool takes_larger = oc_node_is(node, "Max") || (oc_node_is(node, "Clip") && i == 1);
        oc_value *wins = OC_APPLY(rewriter, takes_larger ? "Greater" : "Less", other, result);
        result = OC_APPLY(rewriter, "Where", wins, other, result);
    }
    return oc_replace_result(rewriter, node, oc_cast_to(rewriter, result, dtype));
}

/* Whether the float type has a number for each that the value may hold. */
static bool fits_exactly(const oc_value *value, oc_dtype dtype) {
    int digits = dtype == OC_DOUBLE ? DBL_MANT_DIG : dtype == OC_FLOAT ? FLT_MANT_DIG : 0;
    if (digits == 0 || oc_value_dtype(value) == OC_UNDEFINED)
        return false;
    if (oc_dtype_bits(oc_value_dtype(value)) <= digits)
        return true;
    const oc_tensor *tensor = oc_value_constant(value);
    const double largest_exact_integer = 0x1p53 - 1;
    for (int64_t i = 0; tensor && i < oc_tensor_count(tensor); i++) {
        double number = oc_tensor_real(tensor, i);
        if (number > largest_exact_integer || number < -largest_exact_integer ||
            (dtype == OC_FLOAT && (float)number != number))
            return false;
    }
    return tensor != NULL;
}

/* Both operands had one float type: that of the base if it holds the exponent, else double. */
bool oc_before_pow_12(oc_rewriter *rewriter, oc_node *node) {
    oc_value *base = oc_node_input(node, 0), *exponent = oc_node_input(node, 1);
    oc_dtype dtype = oc_value_dtype(base);
    if (!oc_dtype_is_float(dtype) || oc_value_dtype(exponent) == dtype ||
        oc_value_dtype(exponent) == OC_UNDEFINED)
        return false;
    oc_dtype common = dtype != OC_DOUBLE && fits_exactly(exponent, OC_FLOAT) ? OC_FLOAT : OC_DOUBLE;
    if (oc_value_dtype(exponent) != common && !fits_exactly(exponent, common))
        return oc_downgrade_refuse(rewriter, "no float type holds every exponent that it may get");
    base = oc_cast_to(rewriter, base, common);
    oc_value *power = OC_APPLY(rewriter, "Pow", base, oc_cast_to(rewriter, exponent, common));
    return oc_replace_result(rewriter, node, oc_cast_to(rewriter, power, dtype));
}

/* Integers below 32 bits are widened. The cast back wraps around, as the operator did. */
bool oc_before_arithmetic_14(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 0));
    if (!oc_dtype_is_integer(dtype) || oc_dtype_bits(dtype) >= oc_dtype_bits(OC_INT32))
        return false;
    oc_value *a = widened(rewriter, oc_node_input(node, 0));
    oc_value *b = oc_cast_to(rewriter, oc_node_input(node, 1), oc_value_dtype(a));
    oc_value *result = OC_APPLY(rewriter, oc_node_op_type(node), a, b);
    return oc_replace_result(rewriter, node, oc_cast_to(rewriter, result, dtype));
}

bool oc_before_relu_14(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    return oc_dtype_is_integer(oc_value_dtype(x)) &&
           oc_replace_result(rewriter, node, oc_apply_number(rewriter, "Max", x, 0));
}

bool oc_before_cast_24(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype to = oc_value_dtype(oc_node_output(node, 0));
    return (to == OC_FLOAT8E4M3FNUZ || to == OC_FLOAT8E5M2FNUZ) &&
           oc_node_int(node, "saturate", 1) &&
           oc_downgrade_refuse(rewriter, "before opset 24 it makes NaN of an infinity");
}

bool oc_before_mod_28(oc_rewriter *rewriter, oc_node *node) {
    return !oc_node_int(node, "fmod", 0) && !oc_dtype_is_integer(oc_upgrade_dtype(node)) &&
           oc_downgrade_refuse(rewriter, "fmod=0 on floats needs opset 28");
}

/* A shift by the type's width or more was left open, and now gives 0. */
bool oc_before_bit_shift_28(oc_rewriter *rewriter, oc_node *node) {
    oc_value *amount = oc_node_input(node, 1);
    oc_dtype dtype = oc_upgrade_dtype(node);
    const oc_tensor *amounts = oc_value_constant(amount);
    if (amounts && oc_tensor_extremes(amounts).high < oc_dtype_bits(dtype))
        return false;
    if (dtype != OC_UINT8 && dtype != OC_UINT16 && dtype != OC_UINT32 && dtype != OC_UINT64)
        return oc_downgrade_refuse(rewriter, "it is not known to shift unsigned integers");
    oc_value *fits = oc_apply_number(rewriter, "Less", amount, oc_dtype_bits(dtype));
    oc_value *mask = oc_cast_to(rewriter, fits, dtype);
    oc_node *shift = oc_emit_copy(rewriter, node);
    oc_node_set_operator(shift, "BitShift", oc_node_version(node) - 1);
    return oc_replace_result(rewriter, node,
                             OC_APPLY(rewriter, "Mul", oc_result(rewriter, shift), mask));
}

bool oc_before_gather_nd_29(oc_rewriter *rewriter, oc_node *node) {
    oc_value *indices = oc_node_input(node, 1);
    if (oc_value_dtype(indices) == OC_INT64)
        return false;
    oc_node_set_input(node, 1, oc_cast_to(rewriter, indices, OC_INT64));
    return true;
}

/* There was one scale for the whole tensor. */
bool oc_before_quantize_13(oc_rewriter *rewriter, oc_node *node) {
    oc_value *scale = oc_node_input(node, SCALE);
    bool is_list = oc_value_rank(scale) == 1 && oc_dim_is(oc_value_dim(scale, 0), 1);
    if (oc_value_rank(scale) != 0 && !is_list)
        return oc_downgrade_refuse(rewriter, "a scale for each channel needs opset 13");
    bool is_changed = oc_drop_attr(node, "axis");
    for (size_t i = SCALE; i <= ZERO_POINT; i++) {
        oc_value *parameter = oc_node_input(node, i);
        if (parameter && oc_value_rank(parameter) != 0) {
            oc_node_set_input(node, i, OC_APPLY(rewriter, "Squeeze", parameter));
            is_changed = true;
        }
    }
    return is_changed;
}

/* Only the zero point could choose the type of the result. */
bool oc_before_quantize_21(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = (oc_dtype)oc_node_int(node, "output_dtype", OC_UNDEFINED);
    if (dtype == OC_UNDEFINED)
        return false;
    if (!oc_node_input(node, ZERO_POINT) && dtype != OC_UINT8) {
        const oc_tensor *scale = oc_value_constant(oc_node_input(node, SCALE));
        if (!scale)
            return oc_downgrade_refuse(rewriter, "it has no zero point, and no constant scale");
        oc_node_set_input(node, ZERO_POINT,
                          oc_constant_filled(rewriter, "zero_point", dtype, oc_tensor_rank(scale),
                                             oc_tensor_dims(scale), 0));
    }
    return oc_drop_attr(node, "output_dtype");
}

/* The scale's type was that of the real side, and the precision of the division was left open. */
bool oc_before_quantize_23(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype scale = oc_value_dtype(oc_node_input(node, SCALE));
    bool quantizes = oc_node_is(node, "QuantizeLinear");
    if (quantizes && scale != OC_FLOAT)
        return oc_downgrade_refuse(rewriter, "it is not known to divide in float");
    const char *name = quantizes ? "precision" : "output_dtype";
    return oc_node_int(node, name, 0) == scale && oc_drop_attr(node, name);
}
