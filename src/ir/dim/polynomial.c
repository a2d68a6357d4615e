/* Sums and products, and the order that makes their form unique. */
#include "base/integer.h"
#include "ir/dim/expr.h"

#include <string.h>

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int atom_order(const oc_atom *x, const oc_atom *y) {
    if (x == y)
        return 0;
    if (x->kind != y->kind)
        return ORDER(x->kind, y->kind);
    if (x->kind == OC_ATOM_NAMED)
        return strcmp(x->name, y->name);
    if (x->key != y->key)
        return ORDER(x->key, y->key);
    int order = oc_dim_order(x->a, y->a);
    return order ? order : oc_dim_order(x->b, y->b);
}

/* Multiplying both by the same factor keeps their order, which long division relies on. */
static int monomial_order(const oc_monomial *x, const oc_monomial *y) {
    int order = ORDER(y->degree, x->degree);
    for (int64_t i = 0; !order && i < x->degree; i++)
        order = atom_order(x->factors[i], y->factors[i]);
    return order;
}

int oc_dim_order(oc_dim a, oc_dim b) {
    if (a.expr == b.expr)
        return ORDER(a.number, b.number);
    if (!a.expr || !b.expr)
        return a.expr ? -1 : 1;
    for (int i = 0; i < a.expr->count && i < b.expr->count; i++) {
        const oc_monomial *x = &a.expr->terms[i];
        const oc_monomial *y = &b.expr->terms[i];
        int order = monomial_order(x, y);
        if (order || x->coefficient != y->coefficient)
            return order ? order : ORDER(x->coefficient, y->coefficient);
    }
    return ORDER(a.expr->count, b.expr->count);
}

oc_monomial oc_monomial_without(const oc_monomial *term, int64_t factor) {
    oc_monomial rest = oc_monomial_of(term->coefficient);
    for (int64_t i = 0; i < term->degree; i++)
        if (i != factor)
            rest.factors[rest.degree++] = term->factors[i];
    return rest;
}

static bool multiply_terms(const oc_monomial *x, const oc_monomial *y, oc_monomial *product) {
    *product = (oc_monomial){.degree = x->degree + y->degree};
    if (product->degree > OC_MOST_FACTORS)
        return false;
    for (int64_t i = 0, j = 0; i + j < product->degree;) {
        bool from_x =
            j == y->degree || (i < x->degree && atom_order(x->factors[i], y->factors[j]) <= 0);
        product->factors[i + j] = from_x ? x->factors[i] : y->factors[j];
        i += from_x;
        j += !from_x;
    }
    return oc_checked_mul(x->coefficient, y->coefficient, &product->coefficient);
}

void oc_poly_remove(oc_poly *poly, int index) {
    poly->count--;
    memmove(&poly->terms[index], &poly->terms[index + 1],
            (size_t)(poly->count - index) * sizeof(oc_monomial));
}

void oc_poly_add_term(oc_poly *poly, const oc_monomial *term) {
    if (term->coefficient == 0)
        return;
    int at = 0;
    while (at < poly->count && monomial_order(&poly->terms[at], term) < 0)
        at++;
    oc_monomial *place = poly->terms + at;
    if (at < poly->count && monomial_order(place, term) == 0) {
        if (!oc_checked_add(place->coefficient, term->coefficient, &place->coefficient))
            poly->is_unknown = true;
        if (place->coefficient == 0)
            oc_poly_remove(poly, at);
    } else if (poly->count == OC_MOST_TERMS) {
        poly->is_unknown = true;
    } else {
        memmove(place + 1, place, (size_t)(poly->count++ - at) * sizeof *place);
        *place = *term;
    }
}

void oc_poly_add_product(oc_poly *poly, const oc_monomial *term, oc_dim dim) {
    oc_monomial number = oc_monomial_of(dim.number);
    const oc_monomial *terms = &number;
    int count = 1;
    poly->is_unknown |= oc_dim_is_unknown(dim);
    if (dim.expr) {
        if (!poly->table)
            poly->table = dim.expr->table;
        const oc_expr *expr = oc_dim_import(poly->table, dim).expr;
        terms = expr->terms;
        count = expr->count;
    }
    for (int i = 0; i < count && !poly->is_unknown; i++) {
        oc_monomial product;
        if (multiply_terms(term, &terms[i], &product))
            oc_poly_add_term(poly, &product);
        else
            poly->is_unknown = true;
    }
}

oc_poly oc_poly_of(oc_dim dim) {
    oc_poly poly = {0};
    oc_poly_add_product(&poly, &(oc_monomial){.coefficient = 1}, dim);
    return poly;
}

static oc_dim add_multiple(oc_dim a, int64_t multiple, oc_dim b) {
    oc_poly sum = oc_poly_of(a);
    oc_poly_add_product(&sum, &(oc_monomial){.coefficient = multiple}, b);
    return oc_dim_of_poly(&sum);
}

oc_dim oc_dim_add(oc_dim a, oc_dim b) {
    int64_t sum = 0;
    if (a.expr || b.expr)
        return add_multiple(a, 1, b);
    return oc_checked_add(a.number, b.number, &sum) ? oc_dim_of(sum) : oc_dim_unknown();
}

oc_dim oc_dim_sub(oc_dim a, oc_dim b) {
    int64_t difference = 0;
    if (a.expr || b.expr)
        return add_multiple(a, -1, b);
    return __builtin_sub_overflow(a.number, b.number, &difference) ? oc_dim_unknown()
                                                                   : oc_dim_of(difference);
}

oc_dim oc_dim_mul(oc_dim a, oc_dim b) {
    int64_t number = 0;
    if (!a.expr && !b.expr)
        return oc_checked_mul(a.number, b.number, &number) ? oc_dim_of(number) : oc_dim_unknown();
    if (oc_dim_is(a, 0) || oc_dim_is(b, 0))
        return oc_dim_of(0);
    oc_poly left = oc_poly_of(a);
    oc_poly product = {.table = left.table, .is_unknown = left.is_unknown};
    for (int i = 0; i < left.count; i++)
        oc_poly_add_product(&product, &left.terms[i], b);
    return oc_dim_of_poly(&product);
}

oc_dim oc_dim_product(const oc_dim *dims, int64_t count) {
    oc_dim product = oc_dim_of(1);
    for (int64_t i = 0; i < count; i++)
        product = oc_dim_mul(product, dims[i]);
    return product;
}
