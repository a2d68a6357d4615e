/* Lowerings of operators that change the element type. */
#include "../search/lowering.h"

enum { SCALE = 1, ZERO_POINT = 2 };

static oc_value *cast_like(oc_rewriter *rewriter, oc_node *node) {
    oc_dtype dtype = oc_value_dtype(oc_node_input(node, 1));
    if (dtype == OC_UNDEFINED)
        return oc_cannot_lower(rewriter, "the type it casts to is unknown");
    oc_node *cast = OC_EMIT(rewriter, "Cast", oc_node_input(node, 0));
    oc_node_set_int(cast, "to", dtype);
    oc_copy_attrs(cast, node);
    return oc_result(rewriter, cast);
}

static bool is_single(const oc_value *parameter) {
    return oc_value_rank(parameter) == 0 ||
           (oc_value_rank(parameter) == 1 && oc_dim_is(oc_value_dim(parameter, 0), 1));
}

static int64_t axis_of(const oc_node *node) {
    return oc_axis_from_start(oc_node_int(node, "axis", 1), oc_value_rank(oc_node_input(node, 0)));
}

static bool has_simple_grid(oc_rewriter *rewriter, const oc_node *node, const oc_value *codes) {
    enum { LONGEST_BLOCKED_AXIS = 1 << 20 };
    const oc_value *scale = oc_node_input(node, SCALE);
    if (!oc_dtype_is_integer(oc_value_dtype(codes)) || !oc_dtype_is_float(oc_value_dtype(scale)))
        return oc_decline(rewriter, "its codes are not integers, or its scale is not a float");
    if (is_single(scale))
        return true;
    if (axis_of(node) < 0)
        return oc_decline(rewriter, "the rank of its input is unknown");
    int64_t length = oc_axis_size(oc_node_input(node, 0), axis_of(node));
    if (oc_node_int(node, "block_size", 0) > 0)
        return (length >= 0 && length <= LONGEST_BLOCKED_AXIS &&
                oc_value_rank(scale) == oc_value_rank(oc_node_input(node, 0))) ||
               oc_decline(rewriter, "the axis of its blocks is not of a fixed, moderate size");
    return oc_value_rank(scale) == 1 ||
           oc_decline(rewriter, "its scale is neither one number nor one for each channel");
}

static oc_value *for_each_element(oc_rewriter *rewriter, const oc_node *node, oc_value *of_blocks) {
    oc_ints blocks = oc_int_range(rewriter, 0, oc_axis_size(oc_node_input(node, 0), axis_of(node)));
    int64_t size = oc_node_int(node, "block_size", 1);
    for (size_t i = 0; i < blocks.count; i++)
        blocks.items[i] /= size;
    return oc_gathered(rewriter, of_blocks, axis_of(node),
                       oc_constant_ints(rewriter, "blocks", blocks.count, blocks.items));
}

/* The scale or the zero point as floats that broadcast against the data. */
static oc_value *grid_parameter(oc_rewriter *rewriter, const oc_node *node, size_t index) {
    oc_value *parameter = oc_node_input(node, index);
    if (!is_single(parameter) && oc_node_int(node, "block_size", 0) > 0)
        return for_each_element(rewriter, node, oc_cast_to(rewriter, parameter, OC_FLOAT));
    if (!is_single(parameter))
        parameter = oc_along_axis(rewriter, parameter, axis_of(node),
                                  oc_value_rank(oc_node_input(node, 0)));
    else if (oc_value_rank(parameter) == 1)
        parameter = oc_reshaped(rewriter, parameter, 0, NULL);
    return oc_cast_to(rewriter, parameter, OC_FLOAT);
}

static oc_value *shifted(oc_rewriter *rewriter, const char *op_type, const oc_node *node,
                         oc_value *codes) {
    const oc_value *zero_point = oc_node_input(node, ZERO_POINT);
    return !zero_point || oc_is_all(zero_point, 0)
               ? codes
               : OC_APPLY(rewriter, op_type, codes, grid_parameter(rewriter, node, ZERO_POINT));
}

static oc_value *dequantize(oc_rewriter *rewriter, oc_node *node) {
    oc_value *codes = oc_node_input(node, 0);
    if (!has_simple_grid(rewriter, node, codes))
        return NULL;
    oc_value *steps = shifted(rewriter, "Sub", node, oc_cast_to(rewriter, codes, OC_FLOAT));
    oc_value *y = OC_APPLY(rewriter, "Mul", steps, grid_parameter(rewriter, node, SCALE));
    return oc_cast_to(rewriter, y, oc_value_dtype(oc_node_output(node, 0)));
}

static oc_value *quantize(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    int64_t precision = oc_node_int(node, "precision", OC_UNDEFINED);
    if (oc_value_dtype(x) != OC_FLOAT || oc_value_dtype(oc_node_input(node, SCALE)) != OC_FLOAT ||
        (precision != OC_UNDEFINED && precision != OC_FLOAT))
        return oc_cannot_lower(rewriter, "it does not divide in float");
    if (!has_simple_grid(rewriter, node, oc_node_output(node, 0)))
        return NULL;
    oc_dtype dtype = oc_value_dtype(oc_node_output(node, 0));
    oc_code_range range = oc_dtype_range(dtype);
    oc_value *steps = OC_APPLY(rewriter, "Div", x, grid_parameter(rewriter, node, SCALE));
    oc_value *codes = shifted(rewriter, "Add", node, OC_APPLY(rewriter, "Round", steps));
    return oc_cast_to(rewriter, oc_clipped(rewriter, codes, range.lowest, range.highest), dtype);
}

const oc_decomposition oc_cast_lowerings[] = {
    {"CastLike", cast_like},
    {"DequantizeLinear", dequantize},
    {"QuantizeLinear", quantize, 11},
    {0},
};
