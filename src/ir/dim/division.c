/* Floor division and what is built on it. A divisor is taken not to be zero. */
#include "base/integer.h"
#include "ir/dim/expr.h"

static oc_dim negate(oc_dim dim) {
    return oc_dim_sub(oc_dim_of(0), dim);
}

static bool has_quotient(int64_t a, int64_t b) {
    return b != 0 && !(a == INT64_MIN && b == -1);
}

/* `a` is positive, and so is the result. */
static int64_t gcd(int64_t a, int64_t b) {
    while (a > 0) {
        int64_t rest = b % a;
        b = a;
        a = rest < 0 ? -rest : rest;
    }
    return oc_max(b, 1);
}

static int64_t find_factor(const oc_monomial *term, const oc_atom *atom) {
    for (int64_t i = 0; i < term->degree; i++)
        if (term->factors[i] == atom)
            return i;
    return -1;
}

/* Divides in place, if that leaves nothing over. */
static bool divide_term(oc_monomial *term, const oc_monomial *divisor) {
    if (!has_quotient(term->coefficient, divisor->coefficient) ||
        term->coefficient % divisor->coefficient != 0)
        return false;
    term->coefficient /= divisor->coefficient;
    for (int64_t i = 0; i < divisor->degree; i++) {
        int64_t at = find_factor(term, divisor->factors[i]);
        if (at < 0)
            return false;
        *term = oc_monomial_without(term, at);
    }
    return true;
}

/* Long division. The result is unknown unless it is exact. */
static oc_dim divide_exactly(oc_dim a, oc_dim b) {
    oc_poly rest = oc_poly_of(a);
    oc_poly quotient = {.table = rest.table};
    oc_monomial leading = b.expr ? b.expr->terms[0] : oc_monomial_of(b.number);
    while (rest.count > 0 && !quotient.is_unknown) {
        oc_monomial step = rest.terms[0];
        if (!divide_term(&step, &leading) || step.coefficient == INT64_MIN)
            return oc_dim_unknown();
        oc_poly_add_term(&quotient, &step);
        step.coefficient = -step.coefficient;
        oc_poly_add_product(&rest, &step, b);
        quotient.is_unknown |= rest.is_unknown;
    }
    return oc_dim_of_poly(&quotient);
}

/* Narrows `common`, whose coefficient is positive, to what also divides each term of `dim`. */
static void keep_common_factor(oc_monomial *common, oc_dim dim) {
    oc_poly poly = oc_poly_of(dim);
    for (oc_monomial *term = poly.terms; term < poly.terms + poly.count; term++) {
        common->coefficient = gcd(common->coefficient, term->coefficient);
        for (int64_t i = common->degree - 1; i >= 0; i--) {
            int64_t at = find_factor(term, common->factors[i]);
            if (at < 0)
                *common = oc_monomial_without(common, i);
            else
                *term = oc_monomial_without(term, at);
        }
    }
}

static oc_dim divide_by_expression(oc_dim a, oc_dim b) {
    oc_dim exact = divide_exactly(a, b);
    if (!oc_dim_is_unknown(exact))
        return exact;
    oc_poly common = {.table = b.expr->table, .count = 1, .terms = {b.expr->terms[0]}};
    keep_common_factor(common.terms, a);
    keep_common_factor(common.terms, b);
    oc_dim factor = oc_dim_of_poly(&common);
    if (!oc_dim_is(factor, 1))
        return oc_dim_floor_div(divide_exactly(a, factor), divide_exactly(b, factor));
    return oc_dim_of_operation(OC_ATOM_DIV, a, b);
}

/* (x//m + y)//n is (x + m*y)//(m*n). Unknown if `rest` has no such term. */
static oc_dim merge_nested(oc_poly *rest, int64_t n) {
    for (int i = 0; i < rest->count; i++) {
        const oc_atom *inner = rest->terms[i].factors[0];
        if (rest->terms[i].coefficient != 1 || rest->terms[i].degree != 1 ||
            inner->kind != OC_ATOM_DIV)
            continue;
        oc_poly_remove(rest, i);
        oc_dim scaled = oc_dim_mul(inner->b, oc_dim_of_poly(rest));
        return oc_dim_floor_div(oc_dim_add(inner->a, scaled), oc_dim_mul(inner->b, oc_dim_of(n)));
    }
    return oc_dim_unknown();
}

/* (rest + constant)//n, where n divides no term of `rest` and 0 <= constant < n. */
static oc_dim divide_remainder(oc_poly *rest, int64_t constant, int64_t n) {
    if (rest->count == 0)
        return oc_dim_of(0);
    if (rest->terms[0].coefficient < 0) {
        oc_dim mirrored = oc_dim_sub(oc_dim_of(n - 1 - constant), oc_dim_of_poly(rest));
        return negate(oc_dim_floor_div(mirrored, oc_dim_of(n)));
    }
    int64_t common = n;
    for (int i = 0; i < rest->count; i++)
        common = gcd(common, rest->terms[i].coefficient);
    for (int i = 0; i < rest->count; i++)
        rest->terms[i].coefficient /= common;
    oc_poly_add_term(rest, &(oc_monomial){.coefficient = constant / common});
    oc_dim dividend = oc_dim_of_poly(rest);
    oc_dim merged = merge_nested(rest, n / common);
    if (!oc_dim_is_unknown(merged))
        return merged;
    return oc_dim_of_operation(OC_ATOM_DIV, dividend, oc_dim_of(n / common));
}

/* Takes the multiples of `n`, which is positive, out of the division. */
static oc_dim divide_by_number(oc_dim a, int64_t n) {
    oc_poly whole = {.table = a.expr->table};
    oc_poly rest = {.table = a.expr->table};
    int64_t constant = 0;
    for (int i = 0; i < a.expr->count; i++) {
        oc_monomial term = a.expr->terms[i];
        int64_t over = term.coefficient % n;
        if (term.degree > 0 && over != 0) {
            oc_poly_add_term(&rest, &term);
            continue;
        }
        if (term.degree == 0)
            constant = over < 0 ? over + n : over;
        term.coefficient = oc_floor_div(term.coefficient, n);
        oc_poly_add_term(&whole, &term);
    }
    return oc_dim_add(oc_dim_of_poly(&whole), divide_remainder(&rest, constant, n));
}

oc_dim oc_dim_floor_div(oc_dim a, oc_dim b) {
    if (oc_dim_is_unknown(a) || oc_dim_is_unknown(b) || oc_dim_is(b, 0))
        return oc_dim_unknown();
    if (!a.expr && !b.expr)
        return has_quotient(a.number, b.number) ? oc_dim_of(oc_floor_div(a.number, b.number))
                                                : oc_dim_unknown();
    if ((b.expr ? b.expr->terms[0].coefficient : b.number) < 0)
        return oc_dim_floor_div(negate(a), negate(b));
    if (!b.expr)
        return divide_by_number(a, b.number);
    return divide_by_expression(oc_dim_import(b.expr->table, a), b);
}

oc_dim oc_dim_ceil_div(oc_dim a, oc_dim b) {
    if (!a.expr && !b.expr && has_quotient(a.number, b.number))
        return oc_dim_of(oc_ceil_div(a.number, b.number));
    return negate(oc_dim_floor_div(negate(a), b));
}

oc_dim oc_dim_mod(oc_dim a, oc_dim b) {
    if (!a.expr && !b.expr && has_quotient(a.number, b.number)) {
        int64_t over = a.number % b.number;
        return oc_dim_of(over != 0 && (over < 0) != (b.number < 0) ? over + b.number : over);
    }
    oc_dim quotient = oc_dim_floor_div(a, b);
    return oc_dim_is_unknown(quotient) ? quotient : oc_dim_sub(a, oc_dim_mul(b, quotient));
}
