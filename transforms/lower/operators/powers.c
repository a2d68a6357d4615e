/* Lowerings of a Pow whose base or exponent is one number. */
#include "../search/lowering.h"

#include <math.h>

enum { HIGHEST_EXPONENT = 64 };

static bool read_number(const oc_node *node, size_t side, double *number) {
    return oc_is_uniform(oc_node_input(node, side), number) && isfinite(*number) &&
           oc_broadcasts_into(oc_node_input(node, side), oc_node_input(node, !side));
}

static oc_value *whole_power(oc_rewriter *rewriter, oc_value *x, int64_t exponent) {
    if (exponent == 1)
        return x;
    oc_value *root = whole_power(rewriter, x, exponent / 2);
    oc_value *square = OC_APPLY(rewriter, "Mul", root, root);
    return exponent % 2 ? OC_APPLY(rewriter, "Mul", square, x) : square;
}

/* For an exponent that is a whole number of quarters. A square has the bits of its product. */
static oc_value *by_products(oc_rewriter *rewriter, oc_node *node) {
    oc_value *x = oc_node_input(node, 0);
    bool has_floats = oc_dtype_is_float(oc_value_dtype(x));
    double exponent = 0;
    if (!read_number(node, 1, &exponent))
        return oc_cannot_lower(rewriter, "its exponent is not one constant number");
    double size = fabs(exponent), whole = floor(size);
    int quarters = (int)(4 * (size - whole));
    if (size == 0 || size > HIGHEST_EXPONENT || whole + quarters / 4.0 != size ||
        (!has_floats && exponent != whole))
        return NULL;
    unsigned changes = quarters ? OC_LAST_BITS | OC_NON_FINITE : OC_LAST_BITS;
    if (exponent != 2 && !oc_may_round(rewriter, oc_node_output(node, 0), changes))
        return NULL;
    /* A power of -0 is 0 unless it is odd, but Sqrt keeps the sign. */
    if (quarters &&
        (exponent < 0 || oc_details_read(rewriter, oc_node_output(node, 0)) & OC_SIGN_OF_ZERO))
        x = oc_apply_number(rewriter, "Add", x, 0);
    oc_value *y = whole > 0 ? whole_power(rewriter, x, (int64_t)whole) : NULL;
    for (int part = 2; quarters > 0; quarters %= part, part /= 2) {
        x = OC_APPLY(rewriter, "Sqrt", x);
        if (quarters >= part)
            y = y ? OC_APPLY(rewriter, "Mul", y, x) : x;
    }
    return exponent < 0 ? OC_APPLY(rewriter, "Reciprocal", y) : y;
}

/* A negative base gives NaN either way, unless the exponent is whole. */
static oc_value *by_logarithm(oc_rewriter *rewriter, oc_node *node) {
    oc_value *base = oc_node_input(node, 0), *logarithm = NULL;
    oc_dtype dtype = oc_value_dtype(base), wide = dtype == OC_DOUBLE ? OC_DOUBLE : OC_FLOAT;
    double number = 0;
    if (read_number(node, 0, &number) && number > 0 && number != 1)
        logarithm = oc_scalar(rewriter, "logarithm", wide, log(number));
    else if (read_number(node, 1, &number) && number != floor(number))
        logarithm = OC_APPLY(rewriter, "Log", oc_cast_to(rewriter, base, wide));
    else
        return oc_cannot_lower(rewriter, "its base may be negative where its exponent is whole");
    oc_value *exponent = oc_cast_to(rewriter, oc_node_input(node, 1), wide);
    return oc_cast_to(
        rewriter, OC_APPLY(rewriter, "Exp", OC_APPLY(rewriter, "Mul", logarithm, exponent)), dtype);
}

const oc_decomposition oc_power_lowerings[] = {
    {"Pow", by_products, OC_FIRST_WITH_BROADCASTING},
    {"Pow", by_logarithm, OC_FIRST_WITH_BROADCASTING, OC_NEEDS_FLOATS,
     .changes = OC_LAST_BITS | OC_NON_FINITE},
    {0},
};
