/* MergeElementwise: makes one node of two elementwise nodes in a row.
 *
 *     Cast(Cast(x, wider), t)   ->   Cast(x, t)          Clip(Relu(x), -1, 6)   ->   Clip(x, 0, 6)
 *     Mul(Mul(x, a), b)         ->   Mul(x, a * b)
 *
 * Of floats, the last rounds differently. The rule file beside this one has more. */
#include "onnxclean/emit.h"

#include <math.h>

/* The bits of a whole number that the type holds exactly. */
static int exact_bits(oc_dtype dtype) {
    switch (dtype) {
    case OC_BOOL: return 1;
    case OC_BFLOAT16: return 8;
    case OC_FLOAT16: return 11;
    case OC_FLOAT: return 24;
    case OC_DOUBLE: return 53;
    default:
        return oc_dtype_is_integer(dtype) ? oc_dtype_bits(dtype) - oc_dtype_is_signed(dtype) : 0;
    }
}

static bool is_lossless(oc_dtype from, oc_dtype to) {
    if (!exact_bits(from) || exact_bits(from) > exact_bits(to))
        return false;
    if (oc_dtype_is_float(from))
        return to == OC_DOUBLE || (to == OC_FLOAT && from != OC_DOUBLE);
    return oc_dtype_is_signed(to) || !oc_dtype_is_signed(from);
}

static bool merge_casts(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *middle = oc_node_input(node, 0);
    const oc_node *inner = oc_made_by(middle, "Cast");
    if (!inner || !exact_bits(oc_value_dtype(oc_node_output(node, 0))))
        return false;
    if (!is_lossless(oc_value_dtype(oc_node_input(inner, 0)), oc_value_dtype(middle)))
        return oc_decline(rewriter, "the first Cast may lose something");
    oc_node_set_input(node, 0, oc_node_input(inner, 0));
    return true;
}

/* Only then does an infinity pass: a Clip that omits a bound stops at the largest finite number. */
static bool states_bound(const oc_node *node, size_t input, const char *name) {
    return oc_node_is(node, "Relu") || oc_node_input(node, input) || oc_node_attr(node, name);
}

static bool merge_clips(oc_rewriter *rewriter, oc_node *node) {
    const oc_value *middle = oc_node_input(node, 0);
    const oc_node *inner = oc_only_reader(middle) ? oc_value_producer(middle) : NULL;
    double low[2];
    double high[2];
    if (!oc_is_open(inner) || (oc_node_is(inner, "Relu") && oc_node_is(node, "Relu")) ||
        !oc_read_bounds(inner, &low[0], &high[0]) || !oc_read_bounds(node, &low[1], &high[1]))
        return false;
    double lowest = fmin(fmax(low[0], low[1]), high[1]);
    double highest = fmin(fmax(high[0], low[1]), high[1]);
    oc_node *clip = OC_EMIT(rewriter, "Clip", oc_node_input(inner, 0));
    if (lowest != -INFINITY || (states_bound(inner, 1, "min") && states_bound(node, 1, "min")))
        oc_give_number(rewriter, clip, 1, "min", lowest);
    if (highest != INFINITY || (states_bound(inner, 2, "max") && states_bound(node, 2, "max")))
        oc_give_number(rewriter, clip, 2, "max", highest);
    return oc_replace_node(rewriter, node, clip);
}

/* A node that adds a constant to `data` or multiplies it by one, or does the inverse. */
typedef struct {
    oc_value *data, *constant;
    bool multiplies, is_inverse;
} constant_op;

static bool read_constant_op(const oc_node *node, constant_op *s) {
    static const char *const arithmetic[] = {"Add", "Sub", "Mul", "Div", NULL};
    int side =
        oc_is_open(node) && oc_node_is_any(node, arithmetic) ? oc_constant_operand(node) : -1;
    if (side < 0)
        return false;
    *s = (constant_op){oc_node_input(node, (size_t)(1 - side)), oc_node_input(node, (size_t)side),
                       oc_node_is(node, "Mul") || oc_node_is(node, "Div"),
                       oc_node_is(node, "Sub") || oc_node_is(node, "Div")};
    return side == 1 || !s->is_inverse;
}

static double operand_at(const constant_op *s, int64_t index) {
    const oc_tensor *tensor = oc_value_constant(s->constant);
    double operand = oc_tensor_real(tensor, index % oc_tensor_count(tensor));
    return !s->is_inverse ? operand : s->multiplies ? 1 / operand : -operand;
}

/* A sum must keep both terms: adding and removing a large number is a way to round, and a small
 * term guards against a zero. */
static bool combine(bool multiplies, double a, double b, double *both) {
    *both = multiplies ? a * b : a + b;
    if (multiplies)
        return isnormal((float)a) && isnormal((float)b) && isnormal((float)*both);
    double rounding = fabs((float)*both - *both);
    return isfinite((float)*both) && rounding <= 1e-5 * fmin(fabs(a), fabs(b)) &&
           fmax(fabs(a), fabs(b)) <= 16 * fmax(1, fabs(*both));
}

static bool merge_constants(oc_rewriter *rewriter, oc_node *node) {
    constant_op first;
    constant_op second;
    if (!read_constant_op(node, &second) || !oc_only_reader(second.data) ||
        !read_constant_op(oc_value_producer(second.data), &first) ||
        first.multiplies != second.multiplies)
        return false;
    const oc_value *wider =
        oc_broadcasts_into(first.constant, second.constant) ? second.constant : first.constant;
    const oc_value *other = wider == first.constant ? second.constant : first.constant;
    const oc_tensor *shape = oc_value_constant(wider);
    int64_t count = oc_tensor_count(shape);
    if (count == 0 || !oc_broadcasts_into(other, wider) ||
        (oc_tensor_count(oc_value_constant(other)) != 1 && !oc_same_shape(other, wider)))
        return false;

    const char *op_type = first.multiplies ? "Mul" : "Add";
    oc_dtype dtype = oc_tensor_dtype(shape);
    oc_value *merged = NULL;
    if (oc_dtype_is_integer(dtype) && !first.is_inverse && !second.is_inverse) {
        merged = OC_APPLY(rewriter, op_type, first.constant, second.constant);
    } else if (dtype == OC_FLOAT && (count <= 256 || oc_value_use_count(wider) == 1)) {
        double *both = oc_scratch(rewriter, (size_t)count, sizeof *both);
        for (int64_t i = 0; i < count; i++)
            if (!combine(first.multiplies, operand_at(&first, i), operand_at(&second, i), &both[i]))
                return oc_decline(rewriter, "one constant would not do the work of the two");
        if (!oc_may_round(rewriter, oc_node_output(node, 0), OC_LAST_BITS))
            return false;
        merged = oc_constant_reals(rewriter, "operand", dtype, oc_tensor_rank(shape),
                                   oc_tensor_dims(shape), both);
    }
    return merged &&
           oc_replace_node(rewriter, node, OC_EMIT(rewriter, op_type, first.data, merged));
}

const oc_pass oc_merge_elementwise = {
    OC_PASS_ABI,
    "MergeElementwise",
    "Merge runs of Cast, of Relu, Clip, Min and Max, and of arithmetic with constants",
    .rules = (const oc_rule[]){OC_RULE("Cast", merge_casts),
                               OC_RULE("Clip", merge_clips),
                               OC_RULE("Relu", merge_clips),
                               OC_RULE("*", merge_constants),
                               {0}},
    .rule_file = "merge_elementwise",
};
