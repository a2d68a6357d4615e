/* Comparisons, and the minima and maxima that they decide.
 *
 * All rest on showing that a sum is never negative: by its bounds, or else by trading one of its
 * atoms for that atom's operands and trying again. */
#include "ir/dim/expr.h"

enum { MOST_STEPS = 96, MOST_TRADES = 12 };

typedef struct {
    int steps, trades;
} proof;

/* A factor of a term, with the sign of the rest of that term (0 if it may have either). */
typedef struct {
    int term;
    const oc_atom *atom;
    oc_monomial rest;
    int sign;
} site;

static bool is_never_negative(proof *state, const oc_poly *sum);

static site site_at(const oc_poly *sum, int term, int64_t factor) {
    site at = {term, sum->terms[term].factors[factor],
               oc_monomial_without(&sum->terms[term], factor)};
    oc_bounds bounds = oc_sum_bounds(&at.rest, 1);
    at.sign = bounds.low >= 0 ? 1 : -(bounds.high <= 0);
    return at;
}

/* Whether either operand in the atom's place can only make the sum smaller. */
static bool either_operand_will_do(const site *at) {
    return (at->atom->kind == OC_ATOM_MAX && at->sign > 0) ||
           (at->atom->kind == OC_ATOM_MIN && at->sign < 0);
}

/* A trade that loses nothing comes first, and one that rounds comes last. 0 is no trade. */
static int merit(const site *at) {
    if (at->atom->kind == OC_ATOM_DIV)
        return at->sign != 0 && oc_dim_bounds(at->atom->b).low >= 0;
    if (at->atom->kind == OC_ATOM_MIN || at->atom->kind == OC_ATOM_MAX)
        return either_operand_will_do(at) ? 2 : 3;
    /* A choice is one of its operands, so what holds for both holds for it. */
    return at->atom->kind > OC_ATOM_MAX;
}

static bool holds_with(proof *state, const oc_poly *sum, const site *at, oc_dim operand) {
    oc_poly traded = *sum;
    oc_poly_remove(&traded, at->term);
    oc_poly_add_product(&traded, &at->rest, operand);
    return is_never_negative(state, &traded);
}

/* Multiplies through by the divisor b, and uses a - (b - 1) <= b*(a//b) <= a. */
static bool holds_without_division(proof *state, const oc_poly *sum, const site *at) {
    oc_dim divisor = at->atom->b;
    oc_dim slack = oc_dim_sub(divisor, oc_dim_of(1));
    oc_poly scaled = {.table = sum->table};
    for (int i = 0; i < sum->count; i++)
        if (i != at->term)
            oc_poly_add_product(&scaled, &sum->terms[i], divisor);
    oc_poly_add_product(&scaled, &at->rest,
                        at->sign > 0 ? oc_dim_sub(at->atom->a, slack) : at->atom->a);
    /* A multiple of b that is above -b is not negative. */
    if (oc_dim_bounds(divisor).low > 0)
        oc_poly_add_product(&scaled, &(oc_monomial){.coefficient = 1}, slack);
    return is_never_negative(state, &scaled);
}

static bool holds_after_trade(proof *state, const oc_poly *sum, const site *at) {
    if (at->atom->kind == OC_ATOM_DIV)
        return holds_without_division(state, sum, at);
    bool first = holds_with(state, sum, at, at->atom->a);
    if (first == either_operand_will_do(at))
        return first;
    return holds_with(state, sum, at, at->atom->b);
}

static bool is_never_negative(proof *state, const oc_poly *sum) {
    if (sum->is_unknown)
        return false;
    oc_bounds bounds = oc_sum_bounds(sum->terms, sum->count);
    if (bounds.low >= 0)
        return true;
    if (bounds.high < 0 || ++state->steps > MOST_STEPS || state->trades == MOST_TRADES)
        return false;
    site best = {0};
    int best_merit = 0;
    for (int term = 0; term < sum->count; term++) {
        for (int64_t factor = 0; factor < sum->terms[term].degree; factor++) {
            site at = site_at(sum, term, factor);
            if (merit(&at) > best_merit) {
                best = at;
                best_merit = merit(&at);
            }
        }
    }
    state->trades++;
    bool holds = best.atom && holds_after_trade(state, sum, &best);
    state->trades--;
    return holds;
}

static bool exceeds_by(oc_dim larger, oc_dim smaller, int64_t margin) {
    oc_poly difference = oc_poly_of(larger);
    oc_poly_add_product(&difference, &(oc_monomial){.coefficient = -1}, smaller);
    oc_poly_add_term(&difference, &(oc_monomial){.coefficient = -margin});
    return is_never_negative(&(proof){0}, &difference);
}

bool oc_dim_at_most(oc_dim a, oc_dim b) {
    if (!a.expr && !b.expr)
        return a.number <= b.number;
    if (oc_dim_is_unknown(a) || oc_dim_is_unknown(b))
        return false;
    return oc_dim_is(a, INT64_MIN) || oc_dim_is(b, INT64_MAX) ||
           oc_dim_bounds(a).high <= oc_dim_bounds(b).low || exceeds_by(b, a, 0);
}

bool oc_dim_less(oc_dim a, oc_dim b) {
    if (!a.expr && !b.expr)
        return a.number < b.number;
    return oc_dim_bounds(a).high < oc_dim_bounds(b).low || exceeds_by(b, a, 1);
}

bool oc_dim_equal(oc_dim a, oc_dim b) {
    if (oc_dim_identical(a, b))
        return !oc_dim_is_unknown(a);
    return oc_dim_at_most(a, b) && oc_dim_at_most(b, a);
}

bool oc_dim_differs(oc_dim a, oc_dim b) {
    return oc_dim_less(a, b) || oc_dim_less(b, a);
}

static bool wins(oc_atom_kind kind, oc_dim winner, oc_dim loser) {
    return kind == OC_ATOM_MIN ? oc_dim_at_most(winner, loser) : oc_dim_at_most(loser, winner);
}

/* Drops from a nested minimum or maximum what `rival` always beats. */
static oc_dim prune(oc_atom_kind kind, oc_dim dim, oc_dim rival) {
    const oc_atom *atom = oc_dim_atom(dim);
    if (!atom || atom->kind != kind)
        return dim;
    if (wins(kind, rival, atom->a))
        return prune(kind, atom->b, rival);
    return wins(kind, rival, atom->b) ? prune(kind, atom->a, rival) : dim;
}

static oc_dim extreme(oc_atom_kind kind, oc_dim a, oc_dim b) {
    if (oc_dim_is_unknown(a) || oc_dim_is_unknown(b))
        return oc_dim_unknown();
    if (oc_dim_order(a, b) > 0)
        return extreme(kind, b, a);
    if (wins(kind, a, b))
        return a;
    if (wins(kind, b, a))
        return b;
    oc_dim x = prune(kind, a, b);
    oc_dim y = prune(kind, b, x);
    if (!oc_dim_identical(x, a) || !oc_dim_identical(y, b))
        return extreme(kind, x, y);
    return oc_dim_of_operation(kind, a, b);
}

oc_dim oc_dim_min(oc_dim a, oc_dim b) {
    return extreme(OC_ATOM_MIN, a, b);
}

oc_dim oc_dim_max(oc_dim a, oc_dim b) {
    return extreme(OC_ATOM_MAX, a, b);
}
