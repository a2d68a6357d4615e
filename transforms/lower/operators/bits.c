/* Bitwise operators and casts to integers, by way of a new last axis with a truth value for each
 * bit. In two's complement the highest bit has a negative weight, and all sums stay in range. */
#include "../search/lowering.h"

#include <math.h>
#include <string.h>

enum { FIRST_OPSET = 13 };

static int64_t width_of(oc_dtype dtype) {
    return dtype == OC_INT64 || dtype == OC_UINT64 ? 64 : 32;
}

static bool is_signed(oc_dtype dtype) {
    return dtype == OC_INT32 || dtype == OC_INT64;
}

static bool can_be_summed(oc_dtype dtype) {
    return is_signed(dtype) || dtype == OC_UINT32 || dtype == OC_UINT64;
}

/* The weights of the bits of `read`, as numbers of a type that holds them. */
static oc_value *weights(oc_rewriter *rewriter, oc_dtype read, oc_dtype written) {
    int64_t count = width_of(read);
    double *powers = oc_scratch(rewriter, (size_t)count, sizeof *powers);
    for (int bit = 0; bit < count; bit++)
        powers[bit] = ldexp(is_signed(read) && bit == count - 1 ? -1 : 1, bit);
    return oc_constant_reals(rewriter, "weights", written, 1, &count, powers);
}

static oc_value *with_last_axis(oc_rewriter *rewriter, oc_value *x) {
    oc_ints last = oc_int_range(rewriter, oc_value_rank(x), oc_value_rank(x) + 1);
    return oc_over_axes(rewriter, "Unsqueeze", x, &last);
}

/* Div rounds towards 0, so a negative number is inverted first, and its bits afterwards. */
static oc_value *bits_of_integers(oc_rewriter *rewriter, const oc_node *node, oc_value *x) {
    static const char of_unsigned[] =
        "(x, weights) => (y) { q = Div(x, weights)  y = Less(Mul(Div(q, 2), 2), q) }";
    static const char of_signed[] = "(x, weights) => (y) {\n"
                                    "    is_negative = Less(x, 0)\n"
                                    "    q = Div(Where(is_negative, Sub(-1, x), x), weights)\n"
                                    "    y = Xor(Less(Mul(Div(q, 2), 2), q), is_negative)\n"
                                    "}";
    x = can_be_summed(oc_value_dtype(x)) ? x : oc_cast_to(rewriter, x, OC_INT32);
    oc_dtype dtype = oc_value_dtype(x);
    return oc_emit_formula(
        rewriter, node, is_signed(dtype) ? of_signed : of_unsigned, 2,
        (oc_value *[]){with_last_axis(rewriter, x), weights(rewriter, dtype, dtype)});
}

/* Those of the whole part. Each step is exact. */
static oc_value *bits_of_floats(oc_rewriter *rewriter, const oc_node *node, oc_value *x) {
    static const char formula[] = "(x, powers) => (y) {\n"
                                  "    whole = Where(Less(x, 0), Ceil(x), Floor(x))\n"
                                  "    half = Mul(Floor(Div(whole, powers)), 0.5)\n"
                                  "    y = Less(Floor(half), half)\n"
                                  "}";
    x = with_last_axis(rewriter, oc_widened(rewriter, x));
    oc_value *powers = weights(rewriter, OC_UINT64, oc_value_dtype(x));
    return oc_emit_formula(rewriter, node, formula, 2, (oc_value *[]){x, powers});
}

/* onnxruntime's ReduceSum would round an int64 to a double. */
static oc_value *summed(oc_rewriter *rewriter, const oc_node *node, oc_value *bits, oc_dtype read,
                        oc_dtype written) {
    static const char formula[] =
        "(bits, weights) => (y) { y = MatMul(CastLike(bits, weights), weights) }";
    return bits ? oc_emit_formula(rewriter, node, formula, 2,
                                  (oc_value *[]){bits, weights(rewriter, read, written)})
                : NULL;
}

static oc_value *bit_by_bit(oc_rewriter *rewriter, oc_node *node) {
    oc_value *a = oc_node_input(node, 0), *b = oc_node_input(node, 1);
    oc_dtype dtype = oc_value_dtype(a), sums = can_be_summed(dtype) ? dtype : OC_INT32;
    if (!oc_dtype_is_integer(dtype) || oc_value_rank(b) == OC_UNKNOWN_RANK)
        return oc_cannot_lower(rewriter, "the type or the rank of an input is unknown");
    a = bits_of_integers(rewriter, node, a);
    b = bits_of_integers(rewriter, node, b);
    if (!a || !b)
        return NULL;
    oc_value *bits = OC_APPLY(rewriter, oc_node_op_type(node) + strlen("Bitwise"), a, b);
    oc_value *y = summed(rewriter, node, bits, sums, sums);
    return y ? oc_cast_to(rewriter, y, dtype) : NULL;
}

static bool casts_to_int64(const oc_node *node) {
    oc_dtype from = oc_value_dtype(oc_node_input(node, 0));
    return oc_node_int(node, "to", 0) == OC_INT64 &&
           (oc_dtype_is_float(from) || (oc_dtype_is_integer(from) && width_of(from) < 64));
}

static oc_value *cast_by_bits(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    oc_dtype from = oc_value_dtype(x);
    if (oc_value_constant(x))
        return oc_cannot_lower(rewriter, "ONNX leaves its result open, or it would be folded");
    if (oc_dtype_is_float(from))
        return summed(rewriter, node, bits_of_floats(rewriter, node, x), OC_INT64, OC_INT64);
    return summed(rewriter, node, bits_of_integers(rewriter, node, x),
                  can_be_summed(from) ? from : OC_INT32, OC_INT64);
}

const oc_decomposition oc_bit_lowerings[] = {
    {"BitwiseAnd", bit_by_bit, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"BitwiseOr", bit_by_bit, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"BitwiseXor", bit_by_bit, FIRST_OPSET, OC_NEEDS_SHAPE},
    {"Cast", cast_by_bits, FIRST_OPSET, OC_NEEDS_SHAPE, casts_to_int64},
    {0},
};
