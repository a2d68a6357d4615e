/* The conversions of operators whose inputs, element types or defaults changed. */
#include "upgrade.h"

#include <float.h>
#include <math.h>

bool oc_dropout_7(oc_rewriter *rewriter, oc_node *node) {
    return oc_node_int(node, "is_test", 1) == 0 &&
           oc_upgrade_refuse(rewriter, node, "it is in training mode");
}

/* The mask had the type of the data, and is now boolean. */
bool oc_dropout_10(oc_rewriter *rewriter, oc_node *node) {
    oc_value *mask = oc_node_output(node, 1);
    if (!mask)
        return false;
    if (oc_value_use_count(mask) == 0) {
        oc_node_omit_output(node, 1);
        return true;
    }
    oc_dtype dtype = oc_upgrade_dtype(node);
    if (dtype == OC_UNDEFINED)
        return oc_upgrade_refuse(rewriter, node, "the element type of its mask is unknown");
    oc_node *copy = oc_emit_like(rewriter, node, oc_inputs_of(rewriter, node), 2);
    oc_value *result = oc_result(rewriter, copy);
    oc_value *results[] = {result, oc_cast_to(rewriter, oc_node_output(copy, 1), dtype)};
    return oc_upgrade_replace(rewriter, node, OC_COUNT(results), results);
}

/* K is a list of one. */
bool oc_top_k_10(oc_rewriter *rewriter, oc_node *node) {
    const oc_attr *k = oc_node_attr(node, "k");
    if (oc_attr_count(k)) {
        oc_node_set_ints(node, "k", 1, oc_attr_ints(k));
        return oc_upgrade_move(rewriter, node, "k", 1);
    }
    if (!oc_upgrade_move(rewriter, node, "k", 1))
        return false;
    oc_ints first = oc_int_range(rewriter, 0, 1);
    oc_node_set_input(node, 1, oc_over_axes(rewriter, "Unsqueeze", oc_node_input(node, 1), &first));
    return true;
}

bool oc_clip_11(oc_rewriter *rewriter, oc_node *node) {
    /* The default bounds were those of float, and are now those of the input's type. */
    bool is_double = oc_upgrade_dtype(node) == OC_DOUBLE;
    if (is_double && !oc_node_attr(node, "min"))
        oc_node_set_float(node, "min", -FLT_MAX);
    if (is_double && !oc_node_attr(node, "max"))
        oc_node_set_float(node, "max", FLT_MAX);
    bool has_min = oc_upgrade_move_real(rewriter, node, "min", 1);
    return oc_upgrade_move_real(rewriter, node, "max", 2) || has_min;
}

bool oc_pad_11(oc_rewriter *rewriter, oc_node *node) {
    const oc_attr *value = oc_node_attr(node, "value");
    bool is_default =
        oc_attr_count(value) && *oc_attr_floats(value) == 0 && !signbit(*oc_attr_floats(value));
    return !is_default && oc_upgrade_move_real(rewriter, node, "value", 2);
}

bool oc_scatter_11(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    oc_node_set_operator(node, "ScatterElements", oc_node_opset(node));
    return true;
}

/* Equal parts must now be asked for. */
bool oc_split_18(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    if (oc_node_input(node, 1))
        return false;
    oc_node_set_int(node, "num_outputs", (int64_t)oc_node_output_count(node));
    return true;
}

/* The input must now have the type of the scale, which was always float. */
bool oc_quantize_19(oc_rewriter *rewriter, oc_node *node) {
    if (oc_value_dtype(oc_node_input(node, 0)) != OC_INT32)
        return false;
    oc_node_set_input(node, 0, oc_cast_to(rewriter, oc_node_input(node, 0), OC_FLOAT));
    return true;
}

/* The axis becomes an input, and its default goes from 1 to -2. */
bool oc_dft_20(oc_rewriter *rewriter, oc_node *node) {
    if (!oc_upgrade_states(rewriter, node, "axis"))
        oc_node_set_int(node, "axis", 1);
    return oc_upgrade_move(rewriter, node, "axis", 2);
}

/* A saturating cast to a FNUZ type made NaN of an infinity, and now makes the largest number of it.
 * x + (x - x) is NaN for just those. */
bool oc_cast_24(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_dtype from = oc_value_dtype(x), to = oc_value_dtype(oc_node_output(node, 0));
    if ((to != OC_FLOAT8E4M3FNUZ && to != OC_FLOAT8E5M2FNUZ) || oc_dtype_is_integer(from) ||
        from == OC_BOOL || oc_node_int(node, "saturate", 1) == 0)
        return false;
    if (from != OC_FLOAT && from != OC_DOUBLE)
        x = oc_cast_to(rewriter, x, from == OC_UNDEFINED ? OC_DOUBLE : OC_FLOAT);
    oc_node_set_input(node, 0, OC_APPLY(rewriter, "Add", x, OC_APPLY(rewriter, "Sub", x, x)));
    return true;
}

/* The coefficients become attributes, whose defaults are rounded to two digits. */
bool oc_hamming_29(oc_rewriter *rewriter, oc_node *node) {
    (void)rewriter;
    oc_node_set_float(node, "alpha", 25.0F / 46);
    oc_node_set_float(node, "beta", 21.0F / 46);
    return true;
}

/* For an operator that no longer takes integers. */
bool oc_compute_in_double(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_upgrade_dtype(node);
    if (!oc_dtype_is_integer(dtype))
        return false;
    oc_value *input = oc_cast_to(rewriter, oc_node_input(node, 0), OC_DOUBLE);
    oc_value *result = oc_result(rewriter, oc_emit_with_input(rewriter, node, 0, input));
    result = oc_cast_to(rewriter, result, dtype);
    return oc_upgrade_replace(rewriter, node, 1, &result);
}
