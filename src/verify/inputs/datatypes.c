/* Draws the numbers that an input's annotated datatype allows. */
#include "verify/session.h"

/* Each end of a range gets one draw in this many. */
enum { END_ODDS = 16, MOST_EVEN_BITS = 8, MOST_EXPONENT_BITS = 10 };

static int significant_bits(oc_dtype dtype) {
    return (int)fmax(oc_significant_bits[oc_dtype_is_float(dtype) ? dtype : OC_DOUBLE], 1);
}

static double below(oc_random *random, double limit) {
    return fmin(floor(oc_random_uniform(random) * limit), limit - 1);
}

/* In a wide range every magnitude is as likely as any other, or small numbers would never come. */
static double draw_whole(oc_random *random, double lowest, double highest) {
    uint64_t end = oc_random_bits(random) % END_ODDS;
    if (end < 2 || lowest >= highest)
        return end ? lowest : highest;
    double span = log2(highest - lowest);
    if (span > MOST_EVEN_BITS) {
        double reach = exp2(1 + below(random, ceil(span)));
        lowest = fmax(lowest, -reach);
        highest = fmin(highest, reach);
    }
    return lowest + below(random, highest - lowest + 1);
}

static double draw_minifloat(oc_random *random, oc_datatype type, oc_dtype dtype, double largest) {
    int mantissa_bits = (int)fmin(type.bits - 1 - type.exponent_bits, significant_bits(dtype) - 1);
    double exponents = exp2(fmin(type.exponent_bits, MOST_EXPONENT_BITS));
    double code = draw_whole(random, 0, exponents - 1);
    double fraction = ldexp(draw_whole(random, 0, exp2(mantissa_bits) - 1), -mantissa_bits);
    double magnitude = ((code > 0) + fraction) * exp2(fmax(code, 1) - type.bias);
    bool is_held = oc_dtype_is_float(dtype) || magnitude == floor(magnitude);
    return is_held && magnitude <= largest ? magnitude : 0;
}

double oc_draw_from_datatype(oc_random *random, const oc_hints *hints, oc_dtype dtype,
                             oc_style style) {
    oc_datatype type = hints->datatype;
    double lowest = 0;
    double highest = 0;
    oc_datatype_bounds(type, &lowest, &highest);
    lowest = fmax(lowest, style == OC_SIGNED && !hints->index_limit ? oc_dtype_lowest(dtype) : 0);
    highest = fmin(highest, oc_dtype_highest(dtype));
    double sign = lowest < 0 && oc_random_bits(random) % 2 ? -1 : 1;
    if (type.kind == OC_DATATYPE_BIPOLAR)
        return sign;
    if (type.kind == OC_DATATYPE_MINIFLOAT)
        return sign * draw_minifloat(random, type, dtype, highest);

    double step = type.kind == OC_DATATYPE_FIXED ? exp2(type.integer_bits - type.bits) : 1;
    if (!oc_dtype_is_float(dtype))
        step = fmax(step, 1);
    if (hints->index_limit)
        highest = fmin(highest, (double)hints->index_limit - 1);
    if (style != OC_SIGNED) {
        highest = fmin(highest, style == OC_POSITIVE ? 3 : style == OC_ONES);
        lowest = fmin(highest, style == OC_POSITIVE ? step : highest);
    }
    double exact = exp2(significant_bits(dtype));
    return step * draw_whole(random, fmin(fmax(ceil(lowest / step), -exact), exact),
                             fmin(floor(highest / step), exact));
}
