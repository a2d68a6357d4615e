/* The products of quantized integers, in floats and exactly: a sum that could pass the 24 bits of a
 * float is taken in parts, which are added as integers. And DynamicQuantizeLinear. */
#include "../search/lowering.h"
#include "onnxclean/steps.h"

#include <float.h>
#include <math.h>

enum { MOST_PARTS = 256 };

typedef struct {
    oc_value *codes, *scale, *zero;
    int64_t axis; /* along which a vector of parameters lies */
} operand;

typedef struct {
    bool is_conv;
    operand x, w;
} product;

static bool read_product(oc_rewriter *rewriter, const oc_node *node, product *p) {
    OC_FOR_INPUTS(input, node)
        if (oc_value_rank(input) == OC_UNKNOWN_RANK || !oc_value_dtype(input))
            return oc_decline(rewriter, "the type or rank of an input is unknown");
    oc_value **in = oc_inputs_of(rewriter, node);
    p->is_conv = oc_node_is(node, "ConvInteger") || oc_node_is(node, "QLinearConv");
    if (oc_node_is(node, "ConvInteger") || oc_node_is(node, "MatMulInteger")) {
        p->x = (operand){in[0], NULL, oc_node_input(node, 2)};
        p->w = (operand){in[1], NULL, oc_node_input(node, 3)};
    } else {
        p->x = (operand){in[0], in[1], in[2]};
        p->w = (operand){in[3], in[4], in[5]};
    }
    p->x.axis = p->is_conv ? 0 : oc_value_rank(p->x.codes) - 2;
    p->w.axis = p->is_conv ? 0 : oc_value_rank(p->w.codes) - 1;
    if (!oc_dtype_is_integer(oc_value_dtype(p->x.codes)) ||
        !oc_dtype_is_integer(oc_value_dtype(p->w.codes)))
        return oc_decline(rewriter, "its codes are not integers");
    return !oc_node_always_fails(node);
}

/* A parameter in this type, so that it broadcasts against a value of this rank. */
static oc_value *spread(oc_rewriter *rewriter, oc_value *parameter, oc_dtype dtype, int64_t axis,
                        int64_t rank) {
    parameter = oc_cast_to(rewriter, parameter, dtype);
    if (oc_value_rank(parameter) > 0 && (oc_has_one_element(parameter) || axis < 0))
        return oc_reshaped(rewriter, parameter, 0, NULL);
    return oc_value_rank(parameter) == 1 ? oc_along_axis(rewriter, parameter, axis, rank)
                                         : parameter;
}

static oc_value *centered(oc_rewriter *rewriter, const operand *o, oc_dtype dtype) {
    oc_value *x = oc_cast_to(rewriter, o->codes, dtype);
    return !o->zero || oc_is_all(o->zero, 0)
               ? x
               : OC_APPLY(rewriter, "Sub", x,
                          spread(rewriter, o->zero, dtype, o->axis, oc_value_rank(x)));
}

static oc_extremes extremes_of(const oc_value *codes) {
    if (!codes)
        return (oc_extremes){0, 0};
    oc_code_range range = oc_dtype_range(oc_value_dtype(codes));
    return oc_value_constant(codes) ? oc_tensor_extremes(oc_value_constant(codes))
                                    : (oc_extremes){range.lowest, range.highest};
}

static double largest_step(const operand *o) {
    oc_extremes codes = extremes_of(o->codes), zero = extremes_of(o->zero);
    return fmax(fmax(codes.high - zero.low, zero.high - codes.low), 1);
}

/* These channels of each group. */
static oc_value *channels_of(oc_rewriter *rewriter, oc_value *x, int64_t groups, int64_t depth,
                             int64_t first, int64_t end) {
    if (groups == 1 || end - first == depth)
        return groups == 1 ? oc_sliced(rewriter, x, 1, first, end) : x;
    oc_value **parts = oc_scratch(rewriter, (size_t)groups, sizeof(oc_value *));
    for (int64_t i = 0; i < groups; i++)
        parts[i] = oc_sliced(rewriter, x, 1, i * depth + first, i * depth + end);
    return oc_concatenated(rewriter, 1, (size_t)groups, parts);
}

static oc_value *sums_in_floats(oc_rewriter *rewriter, const oc_node *node, const product *p) {
    int64_t rank = oc_value_rank(p->w.codes), groups = oc_node_int(node, "group", 1), taps = 1;
    int64_t axis = p->is_conv ? 1 : rank > 1 ? rank - 2 : 0;
    int64_t depth = oc_axis_size(p->w.codes, axis);
    if (depth < 0 && !p->is_conv)
        depth = oc_axis_size(p->x.codes, -1);
    const oc_dim *dims = oc_type_dims(oc_value_type(p->w.codes));
    if (depth < 1 ||
        (p->is_conv && !(oc_dim_is_number(oc_dim_product(dims + 2, rank - 2), &taps) && taps > 0)))
        return oc_cannot_lower(rewriter, "the length of its sums is not fixed");
    int64_t most =
        (int64_t)((1 << FLT_MANT_DIG) / largest_step(&p->x) / largest_step(&p->w)) / taps;
    if (depth > most * MOST_PARTS || (depth > most && groups > MOST_PARTS))
        return oc_cannot_lower(rewriter, "its sums are too long to be exact in floats");
    oc_value *x = centered(rewriter, &p->x, OC_FLOAT), *w = centered(rewriter, &p->w, OC_FLOAT);
    oc_value *sums = NULL;
    for (int64_t first = 0; first < depth; first += most) {
        int64_t end = first + most < depth ? first + most : depth;
        oc_value *left = p->is_conv ? channels_of(rewriter, x, groups, depth, first, end)
                                    : oc_sliced(rewriter, x, oc_value_rank(x) - 1, first, end);
        oc_value *right = oc_sliced(rewriter, w, axis, first, end);
        oc_node *layer = OC_EMIT(rewriter, p->is_conv ? "Conv" : "MatMul", left, right);
        oc_copy_attrs(layer, node);
        oc_value *part = oc_result(rewriter, layer);
        if (depth <= most)
            return part;
        part = oc_cast_to(rewriter, part, OC_INT32);
        sums = sums ? OC_APPLY(rewriter, "Add", sums, part) : part;
    }
    return sums;
}

static oc_value *integer_product(oc_rewriter *rewriter, oc_node *node) {
    product p = {0};
    oc_value *sums = read_product(rewriter, node, &p) ? sums_in_floats(rewriter, node, &p) : NULL;
    return sums ? oc_cast_to(rewriter, sums, OC_INT32) : NULL;
}

static oc_value *matmul_of_int32(oc_rewriter *rewriter, oc_node *node) {
    product p = {0};
    if (!read_product(rewriter, node, &p))
        return NULL;
    oc_value *x = centered(rewriter, &p.x, OC_INT32);
    return OC_APPLY(rewriter, "MatMul", x, centered(rewriter, &p.w, OC_INT32));
}

static oc_value *qlinear_product(oc_rewriter *rewriter, oc_node *node) {
    enum { Y_SCALE = 6, Y_ZERO, BIAS };
    product p = {0};
    if (!read_product(rewriter, node, &p))
        return NULL;
    oc_value *zero = oc_node_input(node, Y_ZERO), *bias = oc_node_input(node, BIAS);
    int64_t rank = oc_value_rank(oc_node_output(node, 0));
    bool has_vector = oc_value_rank(p.x.codes) == 1 || oc_value_rank(p.w.codes) == 1;
    if (!oc_dtype_is_integer(oc_value_dtype(zero)) ||
        (has_vector && !(oc_has_one_element(p.x.scale) && oc_has_one_element(p.w.scale))))
        return oc_cannot_lower(rewriter,
                               "it gives no integers, or has a vector and several scales");
    oc_value *sums = sums_in_floats(rewriter, node, &p);
    if (!sums)
        return NULL;
    if (bias) {
        sums = oc_cast_to(rewriter, sums, OC_INT32);
        sums = OC_APPLY(rewriter, "Add", sums, oc_along_axis(rewriter, bias, 1, rank));
    }
    oc_value *inputs[] = {oc_cast_to(rewriter, sums, OC_FLOAT), NULL, NULL, NULL, NULL};
    inputs[1] = spread(rewriter, p.x.scale, OC_FLOAT, rank - 2, rank);
    inputs[2] = spread(rewriter, p.w.scale, OC_FLOAT, p.is_conv ? 1 : rank - 1, rank);
    inputs[3] = spread(rewriter, oc_node_input(node, Y_SCALE), OC_FLOAT, -1, 0);
    inputs[4] = spread(rewriter, zero, oc_value_dtype(zero), -1, 0);
    return oc_emit_formula(rewriter, node,
                           "(sums, x_scale, w_scale, y_scale, zero) => (y) {\n"
                           "    steps = Mul(sums, Div(Mul(x_scale, w_scale), y_scale))\n"
                           "    y = QuantizeLinear(steps, 1.0, zero)\n"
                           "}",
                           OC_COUNT(inputs), inputs);
}

static bool quantize_dynamically(oc_rewriter *rewriter, oc_node *node) {
    oc_steps steps = {rewriter, node};
    oc_value *x = oc_node_input(node, 0), *results[3];
    oc_value *low =
        oc_step(&steps, OC_OF(x), "(x) => (y) { y = Min(ReduceMin <keepdims = 0> (x), 0) }");
    results[1] = oc_step(&steps, OC_OF(x, low),
                         "(x, low) => (y) {\n"
                         "    high = Max(ReduceMax <keepdims = 0> (x), 0)\n"
                         "    y = Where(Less(low, high), Div(Sub(high, low), 255), 1)\n"
                         "}");
    results[2] = oc_step(&steps, OC_OF(low, results[1]),
                         "(low, scale) => (y) { y = QuantizeLinear(Neg(low), scale) }");
    results[0] = oc_step(&steps, OC_OF(x, results[1], results[2]),
                         "(x, scale, zero) => (y) { y = QuantizeLinear(x, scale, zero) }");
    return !steps.has_declined && oc_replace_all(rewriter, node, results);
}

const oc_decomposition oc_quantized_lowerings[] = {
    {"ConvInteger", integer_product},
    {"DynamicQuantizeLinear", .rule = quantize_dynamically},
    {"MatMulInteger", integer_product},
    {"MatMulInteger", matmul_of_int32},
    {"QLinearConv", qlinear_product},
    {"QLinearMatMul", qlinear_product},
    {0},
};
