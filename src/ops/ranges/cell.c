/* Interval arithmetic that knows when floating point is exact. */
#include "ops/ranges/cell.h"

#include <float.h>

/* Doubles hold every integer below this. */
static const double exact_integers = 0x1p53;

double oc_grain_of(double number) {
    if (number == 0 || !isfinite(number))
        return number == 0 ? INFINITY : 0;
    int exponent = 0;
    uint64_t digits = (uint64_t)(frexp(fabs(number), &exponent) * exact_integers);
    return ldexp(1, exponent - DBL_MANT_DIG + __builtin_ctzll(digits));
}

static double rounded_to(oc_dtype dtype, double number) {
    double narrow = 0;
    oc_convert(dtype, &narrow, OC_DOUBLE, &number, 1);
    oc_convert(OC_DOUBLE, &number, dtype, &narrow, 1);
    return number;
}

double oc_roundoff(oc_dtype dtype) {
    switch (dtype) {
    case OC_FLOAT: return 0x1p-24;
    case OC_FLOAT16: return 0x1p-11;
    case OC_BFLOAT16: return 0x1p-8;
    default: return 0x1p-53;
    }
}

oc_cell oc_cell_empty(void) {
    return (oc_cell){INFINITY, -INFINITY, 0, INFINITY};
}

oc_cell oc_cell_of(double number) {
    if (isnan(number))
        return (oc_cell){INFINITY, -INFINITY, 0, INFINITY, true};
    return (oc_cell){number, number, 0, oc_grain_of(number)};
}

oc_cell oc_cell_any(oc_dtype dtype) {
    if (oc_dtype_is_integer(dtype) || dtype == OC_BOOL)
        return (oc_cell){oc_dtype_lowest(dtype), oc_dtype_highest(dtype), 1, 1};
    return (oc_cell){-INFINITY, INFINITY, .may_be_nan = true};
}

static bool suits_any_unit(oc_cell cell) {
    return cell.low >= 0 && cell.high <= 0;
}

static double unit_of(oc_cell cell) {
    return cell.unit == 0 && oc_cell_is_point(cell) && isfinite(cell.low) ? fabs(cell.low)
                                                                          : cell.unit;
}

/* Any two floats have a common divisor, but only a large one is a scale that anybody meant. */
static double common_unit(oc_cell first, oc_cell second) {
    enum { MOST_STEPS = 256 };
    if (suits_any_unit(first) || suits_any_unit(second))
        return suits_any_unit(second) && (first.unit > 0 || !suits_any_unit(first)) ? first.unit
                                                                                    : second.unit;
    double a = unit_of(first), b = unit_of(second);
    if (a == 0 || b == 0 || (first.unit == 0 && second.unit == 0))
        return 0;
    double smallest = fmin(a, b) / MOST_STEPS;
    while (a != b && b > smallest) {
        double rest = fmod(a, b);
        a = b;
        b = rest;
    }
    return a == b || b == 0 ? a : 0;
}

oc_lattice oc_lattice_moved(oc_lattice x, double factor, double shift) {
    oc_lattice y = {x.scale * fabs(factor), x.bias * factor + shift};
    return y.scale > 0 && isfinite(y.scale) && isfinite(y.bias) ? y : (oc_lattice){0};
}

oc_lattice oc_lattice_sum(oc_lattice a, oc_lattice b) {
    double scale = common_unit((oc_cell){-1, 1, a.scale}, (oc_cell){-1, 1, b.scale});
    return oc_lattice_moved((oc_lattice){scale, a.bias}, 1, b.bias);
}

static bool lies_on(oc_cell cell, oc_lattice lattice) {
    if (lattice.scale == 0)
        return false;
    oc_lattice own = oc_cell_lattice(cell);
    return cell.low > cell.high || (own.scale == lattice.scale && own.bias == lattice.bias) ||
           (oc_cell_is_point(cell) && fmod(cell.low - lattice.bias, lattice.scale) == 0);
}

oc_cell oc_cell_join(oc_cell a, oc_cell b) {
    oc_lattice shifted = lies_on(b, a.shifted)   ? a.shifted
                         : lies_on(a, b.shifted) ? b.shifted
                                                 : (oc_lattice){0};
    return (oc_cell){fmin(a.low, b.low),     fmax(a.high, b.high),         common_unit(a, b),
                     fmin(a.grain, b.grain), a.may_be_nan || b.may_be_nan, shifted};
}

/* An infinite end also stands for the large numbers before it, which 0 cancels. */
static double product(double a, double b) {
    return a == 0 || b == 0 ? 0 : a * b;
}

static bool meets_infinity_with_zero(oc_cell a, oc_cell b) {
    return (isinf(a.low) || isinf(a.high)) && b.low <= 0 && b.high >= 0;
}

oc_cell oc_cell_times(oc_cell a, oc_cell b) {
    double corners[] = {product(a.low, b.low), product(a.high, b.low), product(a.low, b.high),
                        product(a.high, b.high)};
    oc_cell result = {corners[0], corners[0], a.unit * b.unit, product(a.grain, b.grain),
                      a.may_be_nan || b.may_be_nan || meets_infinity_with_zero(a, b) ||
                          meets_infinity_with_zero(b, a)};
    for (size_t i = 1; i < OC_COUNT(corners); i++) {
        result.low = corners[i] < result.low ? corners[i] : result.low;
        result.high = corners[i] > result.high ? corners[i] : result.high;
    }
    return result;
}

oc_cell oc_cell_minus(oc_cell a, oc_cell b) {
    oc_cell result = oc_cell_join(a, b);
    result.low = a.low - b.high;
    result.high = a.high - b.low;
    result.shifted = (oc_lattice){0};
    return result;
}

oc_cell oc_cell_widen(oc_cell cell, double share, double margin) {
    cell.low = cell.low * (1 - copysign(share, cell.low)) - margin;
    cell.high = cell.high * (1 + copysign(share, cell.high)) + margin;
    return cell;
}

oc_cell oc_cell_stored(oc_cell cell, oc_dtype dtype) {
    enum { ROUNDINGS = 16 };
    oc_cell any = oc_cell_any(dtype);
    if (oc_dtype_is_float(dtype)) {
        cell.low = rounded_to(dtype, cell.low);
        cell.high = rounded_to(dtype, cell.high);
        if (oc_cell_is_point(cell))
            cell.grain = oc_grain_of(cell.low);
        cell.unit = isfinite(cell.unit) ? cell.unit : 0;
        /* Beside a large bias, rounding alone can move a number by a step. */
        if (fabs(cell.shifted.bias) * ROUNDINGS * oc_roundoff(dtype) > cell.shifted.scale)
            cell.shifted = (oc_lattice){0};
        return cell.low <= cell.high ? cell : any;
    }
    cell = (oc_cell){trunc(cell.low), trunc(cell.high), 1, 1, cell.may_be_nan};
    bool fits = any.low <= cell.low && cell.low <= cell.high && cell.high <= any.high &&
                oc_cell_magnitude(cell) < exact_integers;
    return fits && !cell.may_be_nan && oc_dtype_is_numeric(dtype) ? cell : any;
}

oc_sum oc_sum_empty(void) {
    return (oc_sum){.grain = INFINITY};
}

void oc_sum_add(oc_sum *sum, oc_cell term, double times) {
    sum->may_be_nan |= term.may_be_nan;
    if (times == 0 || suits_any_unit(term))
        return;
    sum->low += times * term.low;
    sum->high += times * term.high;
    sum->least += term.low < 0 ? times * term.low : 0;
    sum->most += term.high > 0 ? times * term.high : 0;
    sum->count += times;
    sum->grain = term.grain < sum->grain ? term.grain : sum->grain;
}

void oc_sum_merge(oc_sum *sum, const oc_sum *other, bool is_optional) {
    sum->low += is_optional ? fmin(other->low, 0) : other->low;
    sum->high += is_optional ? fmax(other->high, 0) : other->high;
    sum->least += other->least;
    sum->most += other->most;
    sum->count += other->count;
    sum->grain = fmin(sum->grain, other->grain);
    sum->may_be_nan |= other->may_be_nan;
}

/* In any order, a term t is rounded at most once for each term, and so enters the total as a number
 * within e|t| of t. As that grows with t, the lowest terms give the lowest total. The sizes of the
 * lowest terms add up to low - 2 least, and those of the highest to 2 most - high. */
oc_cell oc_sum_total(const oc_sum *sum, oc_dtype dtype) {
    bool is_single = oc_dtype_is_float(dtype) && dtype != OC_DOUBLE;
    double roundoff = oc_roundoff(is_single ? OC_FLOAT : OC_DOUBLE);
    double tiniest = is_single ? FLT_TRUE_MIN : DBL_TRUE_MIN;
    double largest = is_single ? FLT_MAX : DBL_MAX;
    double reach = fmax(-sum->least, sum->most);
    oc_cell total = {sum->low, sum->high, 0, sum->grain, sum->may_be_nan};
    if (sum->grain >= tiniest && reach <= largest && reach * roundoff < sum->grain)
        return total;
    double error = expm1(sum->count * (roundoff + 2 * DBL_EPSILON));
    if (error >= 1)
        return oc_cell_any(OC_DOUBLE);
    total.low -= error * (sum->low - 2 * sum->least) + sum->count * tiniest;
    total.high += error * (2 * sum->most - sum->high) + sum->count * tiniest;
    bool falls = -sum->least * (1 + error) > largest, rises = sum->most * (1 + error) > largest;
    total.low = falls || isnan(total.low) ? -INFINITY : total.low;
    total.high = rises || isnan(total.high) ? INFINITY : total.high;
    total.low = sum->least == 0 ? fmax(total.low, 0) : total.low;
    total.high = sum->most == 0 ? fmin(total.high, 0) : total.high;
    total.may_be_nan |= falls && rises;
    return total;
}
