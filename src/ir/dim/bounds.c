/* Interval arithmetic. What would overflow is rounded outwards. */
#include "base/integer.h"
#include "ir/dim/expr.h"

/* Keeps each end from being read as the infinity of the other side. */
static oc_bounds between(int64_t low, int64_t high) {
    return (oc_bounds){oc_min(low, INT64_MAX - 1), oc_max(high, INT64_MIN + 1)};
}

static bool is_infinite(int64_t end) {
    return end == INT64_MIN || end == INT64_MAX;
}

static int64_t add_ends(int64_t a, int64_t b) {
    int64_t sum = 0;
    if (is_infinite(a) || is_infinite(b))
        return is_infinite(a) ? a : b;
    if (oc_checked_add(a, b, &sum))
        return sum;
    return a < 0 ? INT64_MIN : INT64_MAX;
}

static int64_t multiply_ends(int64_t a, int64_t b) {
    int64_t product = 0;
    if (a == 0 || b == 0 || (!is_infinite(a) && !is_infinite(b) && oc_checked_mul(a, b, &product)))
        return product;
    return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
}

/* `b` is positive. */
static int64_t divide_ends(int64_t a, int64_t b) {
    return is_infinite(a) ? a : oc_floor_div(a, b);
}

/* For an operation that is monotonic in each operand. */
static oc_bounds over_corners(oc_bounds a, oc_bounds b, int64_t (*apply)(int64_t, int64_t)) {
    int64_t corners[] = {apply(a.low, b.low), apply(a.low, b.high), apply(a.high, b.low),
                         apply(a.high, b.high)};
    return between(oc_min(oc_min(corners[0], corners[1]), oc_min(corners[2], corners[3])),
                   oc_max(oc_max(corners[0], corners[1]), oc_max(corners[2], corners[3])));
}

oc_bounds oc_dim_bounds(oc_dim dim) {
    return dim.expr ? dim.expr->bounds : between(dim.number, dim.number);
}

oc_bounds oc_sum_bounds(const oc_monomial *terms, int count) {
    oc_bounds sum = {0, 0};
    for (const oc_monomial *term = terms; term < terms + count; term++) {
        oc_bounds product = between(term->coefficient, term->coefficient);
        for (int64_t i = 0; i < term->degree; i++)
            product = over_corners(product, term->factors[i]->bounds, multiply_ends);
        sum = between(add_ends(sum.low, product.low), add_ends(sum.high, product.high));
    }
    return sum;
}

oc_bounds oc_operation_bounds(oc_atom_kind kind, oc_dim a, oc_dim b) {
    oc_bounds x = oc_dim_bounds(a);
    oc_bounds y = oc_dim_bounds(b);
    if (kind == OC_ATOM_BROADCAST)
        return between(oc_min(x.low, y.low) > 0 ? oc_max(x.low, y.low) : 0, oc_max(x.high, y.high));
    if (kind == OC_ATOM_NONZERO_OR)
        return between(y.low > 0, oc_max(x.high, y.high));
    if (kind != OC_ATOM_DIV)
        return over_corners(x, y, kind == OC_ATOM_MIN ? oc_min : oc_max);
    if (y.low < 0 || y.high < 1)
        return between(INT64_MIN, INT64_MAX);
    return over_corners(x, between(oc_max(y.low, 1), y.high), divide_ends);
}
